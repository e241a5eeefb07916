//go:build unix

package main

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
	"github.com/bamboo/bamboo/internal/paths"
)

// writeRows writes rows.csv, with the prompts "row 1" and so on, and the ids r1 and so on.
func (r *rig) writeRows(count int) {
	var rows strings.Builder
	rows.WriteString("id,prompt\n")
	for i := 1; i <= count; i++ {
		fmt.Fprintf(&rows, "r%d,row %d\n", i, i)
	}
	r.write("rows.csv", rows.String())
}

// serveAlways gives one reply to every request, and returns their count.
func (r *rig) serveAlways(turn modeltest.Turn) *atomic.Int64 {
	var requests atomic.Int64
	r.serve(func(*modeltest.Request) (modeltest.Turn, error) {
		requests.Add(1)
		return turn, nil
	})
	return &requests
}

func resumableBatch(flags ...string) []string {
	return append([]string{"batch", "rows.csv", "--out", "out.jsonl", "--profile", "chat", "--jobs", "1"}, flags...)
}

func TestAFaultThatEveryRowWillShareStopsABatch(t *testing.T) {
	t.Parallel()
	waitADay := map[string]string{"Retry-After": "86400"}
	for name, test := range map[string]struct {
		reply  modeltest.Turn
		failed int
	}{
		"a bad key":     {reply: modeltest.Turn{Status: http.StatusUnauthorized}, failed: 1},
		"no right":      {reply: modeltest.Turn{Status: http.StatusForbidden}, failed: 1},
		"no money":      {reply: modeltest.Turn{Status: http.StatusPaymentRequired}, failed: 1},
		"no such model": {reply: modeltest.Turn{Status: http.StatusNotFound}, failed: 1},
		"a long wait": {
			reply:  modeltest.Turn{Status: http.StatusTooManyRequests, Headers: waitADay},
			failed: 1,
		},
		"the same refusal": {reply: modeltest.Turn{Status: http.StatusBadRequest}, failed: 20},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.writeRows(25)
			r.serveAlways(test.reply)
			includes(t, r.expect(1, resumableBatch()...), "the batch was stopped",
				fmt.Sprint("HTTP ", test.reply.Status), fmt.Sprintf("0 ok, %d failed", test.failed))

			r.serveAlways(modeltest.Turn{Text: "done"})
			includes(t, r.expect(0, resumableBatch()...), "25 ok", "began again after failing: r1")
		})
	}
}

func TestFailuresInABatchAreAlikeByKindAndStatus(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.writeRows(45)
	args := resumableBatch("--max-retries", "0")

	r.serveAlways(modeltest.Turn{Status: http.StatusServiceUnavailable})
	includes(t, r.expect(1, args...), "0 ok, 20 failed", ". Fix that, and run it again to do the rest")
	has(t, r.await("out.jsonl"), "..0.error.http_status", "503")
	includes(t, r.expect(1, args...), "0 ok, 40 failed")

	r.serveAlways(modeltest.Turn{Status: http.StatusForbidden})
	includes(t, r.expect(1, args...), "0 ok, 1 failed")

	var requests atomic.Int64
	r.serve(func(*modeltest.Request) (modeltest.Turn, error) {
		body := fmt.Sprintf(`{"error": {"message": "refused (request %d)"}}`, requests.Add(1))
		return modeltest.Turn{Status: http.StatusBadRequest, Body: body}, nil
	})
	includes(t, r.expect(1, args...), "0 ok, 20 failed")
}

func TestABatchKeepsAnswersWhenAChangedPromptGivesNone(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.writeRows(2)
	r.serveAlways(modeltest.Turn{Text: "old"})
	r.expect(0, resumableBatch()...)
	paid := r.await("out.jsonl")
	changed := resumableBatch("--prompt", "New: {{.prompt}}")

	r.serveAlways(modeltest.Turn{Status: http.StatusUnauthorized})
	includes(t, r.expect(1, changed...), "row r1 was finished with", "0 ok, 1 failed", "answer of 1 failed row")

	requests := r.serveAlways(modeltest.Turn{Text: "never", Stall: true})
	stopped := r.start(changed...)
	must(t, eventually(func() bool { return requests.Load() == 1 }))
	must(t, stopped.Process.Signal(os.Interrupt))
	if code := awaitExitCode(stopped); code != 130 {
		t.Errorf("the exit code is %d, want 130", code)
	}
	if kept := r.await("out.jsonl"); kept != paid {
		t.Errorf("the results are %s, want %s", kept, paid)
	}

	// A row that is always forbidden stops the batch only once, though its line stays ok.
	r.serveAlways(modeltest.Turn{Status: http.StatusForbidden})
	includes(t, r.expect(1, changed...), "0 ok, 1 failed")
	includes(t, r.expect(1, append(changed, "-o", "json")...), "0 ok, 2 failed", `"kept_earlier":2`)
	has(t, r.await("out.jsonl"), "..#.last_failure.http_status", "[403,403]")

	r.expect(0, resumableBatch()...)
	has(t, r.await("out.jsonl"), "..#.text", `["old","old"]`)
}

func TestAServerThatIsGoneStopsABatch(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.writeRows(5)
	gone := modeltest.Start(r.script.Next)
	gone.Close()
	r.env = append(r.env, pointedAt(gone)...)
	includes(t, r.expect(1, resumableBatch("--max-retries", "0")...), "the batch was stopped", "0 ok, 1 failed")
}

func TestARowThatIsAlwaysForbiddenStopsABatchOnlyOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.writeRows(3)
	r.serve(func(request *modeltest.Request) (modeltest.Turn, error) {
		if strings.Contains(request.String(), "row 1") {
			return modeltest.Turn{Status: http.StatusForbidden}, nil
		}
		return modeltest.Turn{Text: "done"}, nil
	})
	includes(t, r.expect(1, resumableBatch()...), "0 ok, 1 failed")
	includes(t, r.expect(1, resumableBatch()...), "2 ok, 1 failed")
}

func TestFinishedRowsThatWereMadeOtherwise(t *testing.T) {
	t.Parallel()
	first, second := models[modeltest.Messages], models[modeltest.Responses]
	r := newRig(t)
	r.writeRows(2)
	requests := r.serveAlways(modeltest.Turn{Text: "old"})
	r.expect(0, resumableBatch()...)
	excludes(t, r.expect(0, resumableBatch("--model", first)...), "made with", "began again")

	includes(t, r.expect(0, resumableBatch("--model", second, "--system-prompt", "Be brief.")...),
		"2 finished rows made with another model, "+first+", and not "+second,
		"2 finished rows made with another system prompt", "--force")
	if count := requests.Load(); count != 2 {
		t.Errorf("there were %d requests, want 2", count)
	}

	// A forced row that fails keeps the answer that it had.
	r.serveTurns(modeltest.Turn{Text: "new"}, modeltest.Turn{Status: http.StatusPaymentRequired})
	includes(t, r.expect(1, resumableBatch("--model", second, "--force")...), "because of --force: r1, r2")
	has(t, r.await("out.jsonl"), "..#.text", `["new","old"]`)
	includes(t, r.expect(0, resumableBatch("--model", second)...), "1 finished row made with another model")
	includes(t, r.expect(0, resumableBatch()...), "1 finished row made with another model, "+second)
}

func TestAKilledBatchSaysWhichRowsBeganAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, modeltest.Turn{Text: "first"}, modeltest.Turn{Text: "never", Stall: true})
	r.writeRows(3)
	killed := r.start(resumableBatch("--table", "out.csv")...)
	must(t, eventually(func() bool { return len(r.script.Requests()) == 2 }))
	must(t, killed.Process.Kill())
	_ = killed.Wait()

	includes(t, r.expect(0, resumableBatch("--dry-run")...),
		"r2 (line 3), again after being interrupted\n", "r3 (line 4)\n")
	r.serveAlways(modeltest.Turn{Text: "later"})
	includes(t, r.expect(0, resumableBatch("--table", "out.csv")...), "1 row began again after being interrupted: r2\n")
	includes(t, r.await("out.csv"), "r1,row 1,ok,first\r\nr2,row 2,ok,later\r\nr3,row 3,ok,later")
}

func TestAnEncodingIsQuestionedBeforeTheFirstRow(t *testing.T) {
	t.Parallel()
	r := newRig(t, modeltest.Turn{Text: "first answer"})
	r.write("rows.csv", "prompt\n"+strings.Repeat("plain\n", 50)+"\xd6\xd0\xce\xc4\n")
	output := r.expect(0, "batch", "rows.csv", "--limit", "1")
	before, _, _ := strings.Cut(output, "first answer")
	includes(t, before, "line 52 is not UTF-8", `"ÖÐÎÄ"`, "--encoding gbk")

	decoded := r.expect(0, "batch", "rows.csv", "--dry-run", "--encoding", "gbk")
	includes(t, decoded, "中文")
	excludes(t, decoded, "--encoding")
}

func TestAWorkbookKeepsItsTypesInATable(t *testing.T) {
	t.Parallel()
	r := newRig(t, modeltest.Turn{Text: "=HYPERLINK(1)\x1b_x0041_"}, modeltest.Turn{Text: strings.Repeat("😀", 20_000)})
	input, err := filepath.Abs("../../internal/flow/rows/testdata/workbooks/inline-1904.xlsx")
	must(t, err)
	written := r.expect(0, "batch", input, "--prompt", "{{.summary}}", "--jobs", "1", "--table", "out.xlsx")
	includes(t, written, "1 cell cut at Excel's limit")

	const everyType = "{{.created}}|{{.zip}}|{{.cost}}|{{.open}}|{{.text}}"
	includes(t, r.expect(0, "batch", "out.xlsx", "--prompt", everyType, "--dry-run", "-o", "json"),
		`"4 Mar 2026 09:30|00501|$1,234.50|TRUE|=HYPERLINK(1)\u001b_x0041_"`)

	archive, err := zip.OpenReader(filepath.Join(r.dir, "out.xlsx"))
	must(t, err)
	defer archive.Close()
	sheet, err := fs.ReadFile(archive, "xl/worksheets/sheet1.xml")
	must(t, err)
	includes(t, string(sheet), "<v>46085.39583", "<v>501</v>")
	excludes(t, string(sheet), "<f>", "<f ")
}

// The sample is what a batch left that wrote a table after one row, and was later killed during its second.
func TestABatchOfTheFirstFormatGoesOn(t *testing.T) {
	t.Parallel()
	const sample = "../../testdata/batches-v1"
	r := newRig(t)
	must(t, os.CopyFS(r.dir, os.DirFS(filepath.Join(sample, "workspace"))))

	// A record is named after the path of its file.
	records := filepath.Join(r.useDataFolder(), "batches")
	for file, record := range map[string]string{"out.jsonl": ".begun.jsonl", "out.csv": ".table.json"} {
		content, err := os.ReadFile(filepath.Join(sample, file+record))
		must(t, err)
		name := filepath.Base(paths.RecordFile("batches", paths.Real(r.dir, file), record))
		must(t, paths.WriteFile(filepath.Join(records, name), content))
	}

	r.serveAlways(modeltest.Turn{Text: "later"})
	includes(t, r.expect(0, resumableBatch("--table", "out.csv", "--system-prompt", "Be brief.")...),
		"1 finished row made with another system prompt", "after being interrupted: r2\n")
	includes(t, r.await("out.csv"), "r1,row 1,ok,first\r\nr2,row 2,ok,later")
}

func TestABatchNeverLosesTheAnswersOfATable(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.writeRows(3)
	withoutOut := func(flags ...string) []string {
		return append([]string{"batch", "rows.csv", "--table", "t.csv", "--profile", "chat", "--jobs", "1"}, flags...)
	}
	r.serveAlways(modeltest.Turn{Text: "paid"})
	beforeFirstRow, _, _ := strings.Cut(r.expect(0, withoutOut()...), "paid")
	includes(t, beforeFirstRow, "without --out nothing is resumed")

	includes(t, r.expect(2, withoutOut("--limit", "1")...), "t.csv has 3 answers", "at most 1")
	includes(t, r.expect(2, withoutOut("--limit", "1", "--out", "new.jsonl")...), "t.csv has 3 answers")
	r.expect(0, withoutOut("--limit", "1", "--dry-run")...)

	for _, partial := range []string{"t.partial.csv", "t.partial-2.csv"} {
		r.serveTurns(modeltest.Turn{Text: "new"}, modeltest.Turn{Status: http.StatusUnauthorized})
		includes(t, r.expect(1, withoutOut()...), "t.csv has 3 answers and was left", partial)
		includes(t, r.await(partial), "r1,row 1,ok,new")
	}
	includes(t, r.await("t.csv"), "r1,row 1,ok,paid", "r3,row 3,ok,paid")

	r.serveAlways(modeltest.Turn{Text: "whole"})
	r.expect(0, withoutOut()...)
	includes(t, r.await("t.csv"), "r3,row 3,ok,whole")
}

func TestTheTableOfABatchMovesWithItsResults(t *testing.T) {
	t.Parallel()
	for _, table := range []string{"t.csv", "t.xlsx"} {
		r := newRig(t)
		r.write("rows.csv", "prompt,Status\none,open\ntwo,open\n")
		in := func(folder string, flags ...string) []string {
			args := []string{"batch", "rows.csv", "--out", folder + "/out.jsonl", "--table", folder + "/" + table}
			return append(args, flags...)
		}
		r.serveAlways(modeltest.Turn{Text: "done"})
		r.write("old/out.jsonl", "")
		r.expect(0, in("old", "--limit", "1")...)
		must(t, os.Rename(filepath.Join(r.dir, "old"), filepath.Join(r.dir, "new")))

		includes(t, r.expect(2, in("new", "--prompt", "Other: {{.prompt}}")...), "not a table that bamboo wrote")
		r.expect(0, in("new")...)
		const columns = "{{.prompt}} {{.Status}} {{.status}} {{.status_2}} {{.text}}"
		includes(t, r.expect(0, "batch", "new/"+table, "--prompt", columns, "--dry-run"), "two open ok ok done")
	}
}
