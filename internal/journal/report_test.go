package journal

import (
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
)

// paid is a record of the type that says that a hundred tokens cost so much.
func paid(recordType, cost string) string {
	return `{"type":"` + recordType + `","model":"m/first","usage":{"input_tokens":100},"cost_usd":` + cost + "}\n"
}

func TestWhatAJournalHasSpent(t *testing.T) {
	const (
		resume    = `{"type":"resume"}` + "\n"
		subAgent  = `{"type":"session","version":1,"origin":"agent"}` + "\n"
		forParent = `{"type":"turn","parent":"top"}` + "\n"
	)
	reply := paid(TypeUsage, "1")
	pausedOnce := opening + reply + paid(TypeEnd, "1") + resume + reply + paid(TypeEnd, "2")
	tests := []struct {
		name    string
		journal string
		runs    int
		cost    float64
		damaged bool
	}{
		{name: "killed", journal: opening + reply + reply, runs: 1, cost: 2},
		{name: "paused once", journal: pausedOnce, runs: 1, cost: 2},
		{name: "compacted afterwards", journal: opening + reply + paid(TypeEnd, "1") + reply, runs: 1, cost: 2},
		{name: "only ends", journal: opening + paid(TypeEnd, "4") + turn + paid(TypeEnd, "8"), runs: 2, cost: 12},
		{name: "only an end, then compacted", journal: opening + paid(TypeEnd, "4") + reply, runs: 1, cost: 5},
		{name: "only an end, then continued", journal: opening + paid(TypeEnd, "4") + turn + reply, runs: 2, cost: 5},
		{name: "a sub-agent", journal: subAgent + forParent + reply + paid(TypeEnd, "1")},
		{name: "a sub-agent with only an end", journal: subAgent + turn + paid(TypeEnd, "4")},
		{name: "from an editor", journal: "\ufeff" + strings.ReplaceAll(pausedOnce, "\n", "\r\n"), runs: 1, cost: 2},
		{name: "torn", journal: opening + reply + reply[:30], runs: 1, cost: 1, damaged: true},
		{name: "a line of zeros", journal: opening + reply + "\x00\x00\n" + reply, runs: 1, cost: 2, damaged: true},
		{name: "an unreal cost", journal: opening + paid(TypeUsage, "1e305") + reply, runs: 1, cost: 1, damaged: true},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			save(t, test.journal)
			report := Query{By: ByModel}.Run([]Summary{Describe("x")})
			damaged := len(report.Damaged) > 0
			if report.Total.Runs != test.runs || report.Total.KnownCostUSD != test.cost || damaged != test.damaged {
				t.Errorf("the report is %+v", report)
			}
		})
	}
}

func TestATurnThatPausedHasSpentItsRepliesOnce(t *testing.T) {
	own := paid(TypeUsage, "1")
	helpers := strings.Replace(own, `"model"`, `"from":"child","model"`, 1)
	story := mustRead(t, opening+own+paid(TypeEnd, "1")+`{"type":"resume"}`+"\n"+helpers+own, Everything)
	if turn := story.Turns[0]; turn.End != nil || turn.Replies != 2 || *turn.Spent.CostUSD() != 3 {
		t.Errorf("the turn is %s", llm.JSON(turn))
	}
}

// A report is the same whether it comes from the totals in the last records, or from every record.
func TestTotalsAgreeWithTheRecords(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	random := rand.New(rand.NewPCG(1, 2))
	start := time.Date(2026, 3, 1, 0, 0, 0, 0, time.Local)
	for i := range 30 {
		writeRandomSession(t, random, fmt.Sprint(i), start.Add(time.Duration(random.IntN(72))*time.Hour))
	}

	sessions, err := List()
	if err != nil {
		t.Fatal(err)
	}
	withoutTotals := slices.Clone(sessions)
	for i, session := range sessions {
		if session.totals == nil {
			t.Fatalf("session %s has no totals", session.ID)
		}
		withoutTotals[i].totals = nil
	}
	for _, by := range []Grouping{ByDay, ByModel, ByJob, ByFolder} {
		for _, since := range []time.Time{{}, start.Add(30 * time.Hour)} {
			query := Query{Since: since, By: by}
			got := query.Run(sessions)
			want := query.Run(withoutTotals)
			if len(want.Rows) < 2 || !reflect.DeepEqual(got, want) {
				t.Errorf("%+v gives\n%+v\nwant\n%+v", query, got, want)
			}
		}
	}
}

// writeRandomSession saves a few turns, whose records are an hour apart.
func writeRandomSession(t *testing.T, random *rand.Rand, id string, start time.Time) {
	t.Helper()
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}

	writer, err := Create(Header{ID: id, Job: pick("", "morning")}, Circumstances{})
	check(err)
	for range 1 + random.IntN(3) {
		circumstances := Circumstances{Cwd: pick("/a", "/b"), Parent: pick("", "", "top")}
		check(writer.Append(Record{Type: TypeTurn, Circumstances: circumstances}))
		for range random.IntN(4) {
			used := event.Usage{Usage: llm.Usage{Input: 1 + random.IntN(1000)}, Model: pick("m/a", "m/b", "m/unpriced")}
			if used.Model != "m/unpriced" {
				used.CostUSD = new(float64(used.Input) / 1e6)
			}
			check(writer.Usage(used, ""))
		}
		check(writer.End(&event.Result{Status: event.StatusOK}, circumstances.Cwd))
	}
	writer.Close()

	var dated []byte
	for content := range strings.Lines(contentOf(t, Path(id))) {
		record, err := line{data: []byte(content)}.decode()
		check(err)
		record.Time = start
		start = start.Add(time.Hour)
		dated = fmt.Appendf(dated, "%s\n", llm.JSON(record))
	}
	check(os.WriteFile(Path(id), dated, 0o600))
}
