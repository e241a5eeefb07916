//go:build unix

package main

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/modeltest"
	"github.com/bamboo/bamboo/internal/paths"
)

func TestServeChecksItsFile(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.env = append(r.env, "HOOK_TOKEN="+hookToken, "EMPTY=")
	r.write("flow.yaml", `
inputs: {dir: {}}
steps:
  - {id: find, run: "echo {{.inputs.dir}}"}
  - {id: work, needs: find, cwd: "{{.steps.find.text}}", run: ls}`)

	const daily = `cron: "@daily", `
	for job, want := range map[string]string{
		`prompt: Go`:                                                   "nothing would start it",
		daily + `notify: []`:                                           "give one of",
		daily + `prompt: Go, flow: flow.yaml`:                          "give one of",
		daily + `promt: Go`:                                            `did you mean "prompt"`,
		`cron: "61 * * * *", prompt: Go`:                               "bad cron expression",
		daily + `tz: Paris, prompt: Go`:                                "unknown time zone",
		daily + `prompt: Go, notify: [team]`:                           `notifies "team"`,
		daily + `prompt: Go, flags: [--max-cots, "1"]`:                 "unknown flag: --max-cots",
		daily + `prompt: Go, flags: [--max-cost, lots]`:                "not a number",
		daily + `prompt: Go, flags: "--max-cost 1"`:                    "an item of its own",
		daily + `prompt: Go, flags: [-c]`:                              "leave out --continue",
		daily + `prompt: Go, flags: [--engine, remote]`:                `"remote" is not allowed`,
		daily + `prompt: Go, profile: missing`:                         "missing",
		daily + `prompt: Go, cwd: missing`:                             "as the workspace",
		daily + `prompt: "{{.event.title}}"`:                           "a run at a set time has none",
		daily + `prompt: Go, if: "true"`:                               "no `webhook`",
		daily + `flow: missing.yaml`:                                   "missing.yaml",
		daily + `flow: flow.yaml`:                                      "the input dir has no default",
		daily + `flow: flow.yaml, set: {dir: ., folder: .}`:            `no input "folder"`,
		daily + `prompt: Go, flags: [--on-ask, pause, --no-session]`:   "cannot pause",
		daily + `prompt: Go, flags: [-m, openai/new, --max-cost, "1"]`: "needs the price",
		daily + `batch: "-"`:                                           "no standard input",
		`webhook: {auth: github}, prompt: Go`:                          "the secret is empty",
		`webhook: {secret: "${EMPTY}"}, prompt: Go`:                    "the secret is empty",
		`webhook: {secret: "${UNSET}"}, prompt: Go`:                    "UNSET is not set",
		`webhook: {auth: none, secret: x}, prompt: Go`:                 "use one of: bearer",
		`webhook: {auth: standard, secret: whsec_!}, prompt: Go`:       "not base64",
		bearerHook + `, prompt: "{{.evnt.title}}"`:                     `did you mean "event"`,
		bearerHook + `, prompt: Go, if: "eq ("`:                        "if: ",
		bearerHook + `, prompt: Go, profile: "{{.event.profile}}"`:     "an event cannot choose",
		bearerHook + `, prompt: Go, cwd: "{{.event.dir}}"`:             "an event cannot choose",
		bearerHook + `, prompt: Go, flags: [-m, "{{.event.model}}"]`:   "an event cannot choose",
		bearerHook + `, flow: flow.yaml, set: {dir: "{{.event.dir}}"}`: "an event cannot choose a folder",
	} {
		r.write("jobs.yaml", "jobs: {one: {"+job+"}}")
		includes(t, r.expect(2, "serve", "--check", "jobs.yaml"), "jobs.yaml", want)
	}

	r.write("jobs.yaml", "\ufeffjobs:\r\n  one: {"+daily+"flow: flow.yaml, set: {dir: .}, flags: [-q, --stats]}\r\n")
	includes(t, r.expect(0, "serve", "--check", "jobs.yaml", "-o", "json"), `{"status":"ok","jobs":["one"]}`)
	same(t, "the log after a check", r.expect(0, "cron", "log"), "")
}

func TestServeRunsEachKindOfJobAtItsTimes(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.serve(func(request *modeltest.Request) (modeltest.Turn, error) {
		return modeltest.Turn{Text: request.Model + " saw " + request.Texts("user")[0]}, nil
	})
	r.write("ops/flow.yaml", `
inputs: {env: {}, n: {default: 1}}
steps: [{id: a, run: "echo {{.inputs.env}} {{.inputs.n}}"}]`)
	r.write("ops/rows.csv", "id,title\n1,first\n2,second\n")
	r.write("ops/jobs.yaml", `
jobs:
  prompt: {every: 1s, prompt: "Report {{ braces }}"}
  own: {every: 1s, prompt: Report, flags: [--model, anthropic/own]}
  flow: {every: 1s, flow: flow.yaml, set: {env: prod, n: 2}}
  batch: {every: 1s, batch: rows.csv, prompt: "Label {{.title}}", flags: [--out, labels.jsonl]}`)
	r.start("serve", "ops/jobs.yaml", "--listen", "127.0.0.1:0", "--model", "anthropic/common")

	for job, want := range map[string]string{
		"prompt": "common saw Report {{ braces }}",
		"own":    "own saw Report",
		"flow":   "prod 2",
		"batch":  "2 rows ok, 0 failed",
	} {
		var run gjson.Result
		must(t, eventually(func() bool {
			ran := fmt.Sprintf(`@reverse|#(job==%q)#|#(status!="skipped")`, job)
			run = gjson.Get(r.expect(0, "cron", "log", "-o", "json"), ran)
			return run.Exists() && run.Get("status").Str != "running"
		}))
		includes(t, run.Raw, `"status":"ok"`, `"slot"`, want)
	}
	includes(t, r.await("ops/labels.jsonl"), "common saw Label second")
	includes(t, r.expect(0, "usage", "--by", "job"), "prompt", "batch")
}

func TestServeReloadsAndKeepsTheOldJobsOfAWrongFile(t *testing.T) {
	t.Parallel()
	r := newRig(t, finalAnswer, finalAnswer, finalAnswer)
	s := r.serveJobs(`jobs: {one: {` + bearerHook + `, prompt: First}}`)

	r.write("jobs.yaml", "")
	s.awaitLog("the old jobs stay")
	r.write("jobs.yaml", `jobs: {one: {`+bearerHook+`, prompt: Second}, two: {`+bearerHook+`, flow: late.yaml}}`)
	s.awaitLog("late.yaml")
	s.awaitStatus(s.fire("one", "{}"), "ok")
	includes(t, r.lastRequest(), "First")
	s.expect(http.StatusNotFound, s.post("two", "{}"))
	s.expect(http.StatusOK, s.send("GET", "/healthz", ""))
	includes(t, s.send("GET", "/metrics", "").text, "bamboo_jobs_file_ok 0")

	r.write("late.yaml", `steps: [{id: a, prompt: Third}]`)
	s.awaitLog("reloaded")
	s.awaitStatus(s.fire("one", "{}"), "ok")
	includes(t, r.lastRequest(), "Second")
	s.awaitStatus(s.fire("two", "{}"), "ok")
	includes(t, s.send("GET", "/metrics", "").text, "bamboo_jobs_file_ok 1")
}

func TestEventsSurviveAKill(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	team := r.startChat()
	r.write("work.yaml", `
inputs: {id: {}}
steps: [{id: work, run: "echo {{.inputs.id}} >>done; [ {{.inputs.id}} != stuck ] || sleep 600"}]`)
	s := r.serveJobs(`
limits: {concurrency: 1}
jobs:
  work: {` + keyedHook + `, flow: work.yaml, set: {id: "{{.event.id}}"}, notify: team}
  gone: {` + keyedHook + `, prompt: Go}` + teamChat)

	stuck := s.fire("work", `{"id": "stuck"}`)
	r.await("done")
	first := s.fire("work", `{"id": "first"}`)
	second := s.fire("work", `{"id": "second"}`)
	orphan := s.fire("gone", `{"id": 1}`)
	s.kill()
	includes(t, r.expect(0, "cron", "log"), "interrupted", "queued")

	jobs := r.await("jobs.yaml")
	r.write("jobs.yaml", strings.Replace(jobs, "gone:", "renamed:", 1))
	s = r.serveAgain()
	s.awaitStatus(first, "ok")
	s.awaitStatus(second, "ok")
	includes(t, s.awaitStatus(orphan, "error").Get("message").Str, "has left the file")
	includes(t, s.awaitStatus(stuck, "interrupted").Raw, "its process was killed", "flow_run")
	same(t, "a repeat of the killed run", s.fire("work", `{"id": "stuck"}`), stuck)
	same(t, "the work", r.await("done"), "stuck\nfirst\nsecond")

	s.awaitPost(team, 3)
	s.stop()
	var statuses []string
	for _, post := range team.heard() {
		statuses = append(statuses, post.Get("status").Str)
	}
	same(t, "the notices of a kill", strings.Count(strings.Join(statuses, " "), "interrupted"), 1)
	same(t, "the number of notices", len(statuses), 3)
}

func TestASignalInterruptsRunsAndKeepsTheQueue(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("echo x >started; sleep 600"), finalAnswer)
	team := r.startChat()
	s := r.serveJobs(`{limits: {concurrency: 1}, jobs: {work: {` + bearerHook + `, prompt: Go, notify: team}},
notify: {team: {url: "${CHAT_URL}"}}}`)

	s.fire("work", "{}")
	r.await("started")
	queued := s.fire("work", "{}")
	s.stop()
	includes(t, s.awaitPost(team, 1).Get("text").Str, "work: interrupted", "stopped by a signal")
	r.serveAgain().awaitStatus(queued, "ok")
}

func TestTheDailyCostCapsAStorm(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var requests int
	r.serve(func(request *modeltest.Request) (modeltest.Turn, error) {
		requests = request.Number
		turn := shell(fmt.Sprint("echo ", request.Number))
		turn.Output = 10_000 // It costs $1.
		return turn, nil
	})
	team := r.startChat()
	r.write("priced.yaml", pricedModel)
	r.write("flow.yaml", `steps: [{id: a, prompt: Go}]`)
	s := r.serveJobs(`
daily_cost_usd: 3.5
jobs:
  capped: {`+bearerHook+`, prompt: Go, flags: [--max-cost, "2"]}
  flow: {`+bearerHook+`, flow: flow.yaml}
  storm: {`+bearerHook+`, prompt: Go, notify: team}`+teamChat, "--profile", "priced.yaml")

	includes(t, s.awaitStatus(s.fire("capped", "{}"), "limit").Get("message").Str, "--max-cost")
	includes(t, s.awaitStatus(s.fire("flow", "{}"), "limit").Raw, "daily_cost_usd", `"cost_usd":2`)

	s.kill()
	s = r.serveAgain("--profile", "priced.yaml")
	for range 3 {
		includes(t, s.awaitStatus(s.fire("storm", "{}"), "limit").Get("message").Str, "daily_cost_usd")
	}
	includes(t, s.send("GET", "/metrics", "").text, "bamboo_spent_today_usd 4")
	s.stop()
	r.server.Close()
	same(t, "the number of requests", requests, 4)
	same(t, "the number of notices", len(team.heard()), 1)
}

func TestWhatWaitsForTheDailyCost(t *testing.T) {
	t.Parallel()
	costly := shell("touch allowed")
	costly.Output = 10_000 // It costs $1.
	r := newRig(t, costly, finalAnswer, finalAnswer)
	team := r.startChat()
	r.write("priced.yaml", pricedModel)
	r.write("free.yaml", `steps: [{id: a, run: echo free}]`)
	jobs := `
jobs:
  fix: {` + keyedHook + `, prompt: "{{.event.id}}", ` + asksBeforeTouch + `}
  free: {` + bearerHook + `, flow: free.yaml}` + teamChat
	s := r.serveJobs("daily_cost_usd: 5"+jobs, "--profile", "priced.yaml")
	paused := s.fire("fix", `{"id": 1}`)
	approval := s.awaitPost(team, 1).Get("approvals.0.id").Str

	r.write("jobs.yaml", "daily_cost_usd: 1"+jobs)
	s.awaitLog("reloaded")
	includes(t, r.expect(3, "approvals", "allow", approval), "daily_cost_usd", "the answer is kept")
	s.expect(http.StatusOK, s.asOperator("POST", "/approvals/"+approval, `{"allow": true}`))
	turnedAway := s.fire("fix", `{"id": 2}`)
	s.awaitStatus(turnedAway, "limit")
	same(t, "a repeat with no money", s.fire("fix", `{"id": 2}`), turnedAway)
	s.awaitStatus(s.fire("free", "{}"), "ok")
	same(t, "whether the call ran", r.exists("allowed"), false)

	r.write("jobs.yaml", "daily_cost_usd: 9"+jobs)
	s.awaitStatus(paused, "ok")
	same(t, "whether the call ran", r.exists("allowed"), true)
	s.awaitStatus(s.fire("fix", `{"id": 2}`), "ok")
}

func TestAServedRunJoinsItsEventsTrace(t *testing.T) {
	t.Parallel()
	r := newRig(t, finalAnswer, finalAnswer)
	collector := r.collect()
	s := r.serveJobs(`
jobs:
  traced: {` + bearerHook + `, prompt: "{{.event}}", flags: [--otel]}
  other: {` + bearerHook + `, prompt: "{{.event}}"}`)

	traced := s.send("POST", "/hooks/traced", "{}",
		"Authorization", "Bearer "+hookToken, "traceparent", "00-"+outerTrace+"-"+outerSpan+"-01")
	s.awaitStatus(traced.body.Get("run").Str, "ok")
	s.awaitStatus(s.fire("other", "{}"), "ok")
	s.stop()
	same(t, "the number of spans", len(collector.Spans()), 2)
	joinsOuterSpan(t, collector.Named("invoke_agent coder")[0])
}

func TestNoticesAreSafeAndAreTriedAgain(t *testing.T) {
	t.Parallel()
	r := newRig(t, modeltest.Turn{Text: "<!channel> see <https://example.com|this> & that"}, finalAnswer)
	team := r.startChat(http.StatusServiceUnavailable, 0, http.StatusNotFound)
	s := r.serveJobs(`
jobs: {ask: {` + bearerHook + `, prompt: Go, notify: [team, pager]}}
notify:
  team: {url: "${CHAT_URL}", on: [ok]}
  pager: {url: "${CHAT_URL}", on: [failed]}`)

	id := s.fire("ask", "{}")
	s.awaitLog("cannot notify team yet: HTTP 503")
	s.kill()
	s = r.serveAgain()
	post := s.awaitPost(team, 1)
	includes(t, post.Get("text").Str, "ask: ok", "&lt;!channel&gt; see &lt;https://example.com|this&gt; &amp; that")
	includes(t, post.Raw, `"id":"`+id, `"job":"ask"`, `"session":"`, `"cost_usd":`, `"unfurl_links":false`)
	s.await("the failure to be taken back", func() bool { return !s.get("/runs/" + id).Get("notify_errors").Exists() })

	s.fire("ask", "{}")
	s.awaitLog("failed to notify team")
	s.stop()
	log := r.expect(0, "cron", "log") + r.expect(0, "cron", "log", "-o", "json")
	includes(t, log, "[failed to notify team: HTTP 404 (gave up at try 1)]")
	excludes(t, log+s.log(), "private-part")
	same(t, "the number of notices", len(team.heard()), 1)
}

func TestAMissedSlotIsPosted(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	data := r.useDataFolder()
	team := r.startChat()
	r.serveJobs(`jobs: {yearly: {cron: "@yearly", prompt: Go, notify: team}}` + teamChat).stop()

	stored, _ := filepath.Glob(filepath.Join(data, "cron", "served", "*", "jobs.json"))
	content, err := os.ReadFile(stored[0])
	must(t, err)
	done := gjson.GetBytes(content, "jobs.0.done").Str
	longAgo := time.Now().AddDate(-3, 0, 0).Format(time.RFC3339)
	must(t, os.WriteFile(stored[0], []byte(strings.ReplaceAll(string(content), done, longAgo)), 0o600))

	s := r.serveAgain()
	includes(t, s.awaitPost(team, 1).Get("text").Str, "yearly: missed", "with no scheduler running")
}

const asksBeforeTouch = `flags: [--on-ask, pause, --ask, "shell(touch *)"], notify: team`

func TestAnApprovalIsAnsweredOverHTTP(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("touch allowed && ls"), shell("touch denied"), modeltest.Turn{Text: "Half done"})
	team := r.startChat()
	s := r.serveJobs(`jobs: {fix: {` + bearerHook + `, prompt: Go, ` + asksBeforeTouch + `}}` + teamChat)

	id := s.fire("fix", "{}")
	question := s.awaitPost(team, 1)
	approval := "/approvals/" + question.Get("approvals.0.id").Str
	includes(t, question.Get("text").Str, "fix: paused", `{"command":"touch allowed &amp;&amp; ls"}`, approval)
	includes(t, s.get("/approvals").Raw, `"job":"fix"`, `"job_run":"`+id, `"preview":"touch allowed && ls"`)

	for _, path := range []string{"/runs", "/runs/" + id, "/approvals", approval} {
		s.expect(http.StatusUnauthorized, s.send("GET", path, "", "Authorization", "Bearer "+hookToken))
	}
	s.expect(http.StatusUnauthorized, s.send("POST", approval, `{"allow": true}`, "Authorization", "Bearer "+hookToken))
	for _, body := range []string{"", "{}", `{"allow": "yes"}`, `{"allow": null}`} {
		s.expect(http.StatusBadRequest, s.asOperator("POST", approval, body))
	}
	s.expect(http.StatusNotFound, s.asOperator("POST", approval[:len(approval)-1], `{"allow": true}`))
	s.expect(http.StatusNotFound, s.asOperator("GET", "/runs/..%2f..%2fjobs", ""))
	same(t, "whether it ran unasked", r.exists("allowed"), false)

	s.kill()
	s = r.serveAgain()
	includes(t, s.expect(http.StatusOK, s.asOperator("POST", approval, `{"allow": true, "by": "Ops"}`)).Raw, "Ops (as")
	var next string
	s.await("the next question", func() bool {
		next = s.get("/approvals").Get("0.id").Str
		return next != ""
	})
	s.expect(http.StatusConflict, s.asOperator("POST", approval, `{"allow": true}`))
	s.expect(http.StatusOK, s.asOperator("POST", "/approvals/"+next, `{"allow": false, "reason": "Not on a Friday"}`))

	same(t, "the answer", s.awaitStatus(id, "ok").Get("text").Str, "Half done")
	includes(t, r.lastRequest(), "Not on a Friday")
	same(t, "whether the allowed call ran", r.exists("allowed"), true)
	same(t, "whether the denied call ran", r.exists("denied"), false)
	s.await("the answer to be posted", func() bool {
		posts := team.heard()
		return strings.Contains(posts[len(posts)-1].Get("text").Str, "Half done")
	})
	same(t, "the number of runs", s.get("/runs").Get("#").Int(), 1)
}

func TestEachKindOfJobGoesOnAfterEitherKindOfAnswer(t *testing.T) {
	t.Parallel()
	for _, work := range []string{"prompt: Go", "flow: flow.yaml", "batch: rows.jsonl"} {
		for _, way := range []string{"HTTP", "command"} {
			t.Run(work+" by "+way, func(t *testing.T) {
				t.Parallel()
				r := newRig(t, shell("touch allowed"), modeltest.Turn{Text: "All done"})
				team := r.startChat()
				r.write("flow.yaml", `steps: [{id: a, prompt: Go}]`)
				r.write("rows.jsonl", `{"prompt": "Go"}`)
				s := r.serveJobs(`jobs: {fix: {` + bearerHook + `, ` + work + `, ` + asksBeforeTouch + `}}` + teamChat)

				id := s.fire("fix", "{}")
				approval := s.awaitPost(team, 1).Get("approvals.0.id").Str
				if way == "HTTP" {
					s.expect(http.StatusOK, s.asOperator("POST", "/approvals/"+approval, `{"allow": true}`))
				} else {
					includes(t, r.expect(0, "approvals", "allow", approval), "All done")
				}
				includes(t, s.awaitPost(team, 2).Raw, `"id":"`+id, `"status":"ok"`, "All done")
				excludes(t, s.awaitPost(team, 2).Raw, "input_hash")
				s.awaitStatus(id, "ok")
				same(t, "whether the call ran", r.exists("allowed"), true)
			})
		}
	}
}

func TestTheTokenOpensOnlyTheFilesOwnApprovals(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("touch other"))
	paused := r.expect(6, "run", "-q", "-o", "json", "--on-ask", "pause", "--ask", "shell", "Go")
	id := gjson.Get(paused, "approvals.0.id").Str
	s := r.serveJobs(`jobs: {fix: {` + bearerHook + `, prompt: Go}}`)

	same(t, "the approvals", s.get("/approvals").Raw, "[]\n")
	s.expect(http.StatusNotFound, s.asOperator("POST", "/approvals/"+id, `{"allow": true}`))

	r.env = append(r.env, "BAMBOO_SERVE_TOKEN=")
	s = r.serveAgain()
	for _, token := range []string{"", serveToken} {
		s.expect(http.StatusNotFound, s.send("GET", "/runs", "", "Authorization", "Bearer "+token))
	}
}

func TestAJobCannotRewriteTheJobs(t *testing.T) {
	t.Parallel()
	r := newRig(t,
		fileWrite("jobs.yaml", "jobs: {}"), shell("echo '# mine' >>jobs.yaml; echo '# mine' >>other.yaml"), finalAnswer)
	r.write("other.yaml", "description: Another job's")
	s := r.serveJobs(`
jobs:
  fix: {` + bearerHook + `, prompt: Go}
  other: {` + bearerHook + `, prompt: Go, profile: other.yaml}`)

	id := s.fire("fix", "{}")
	s.await("the run to end", func() bool { return s.get("/runs/"+id).Get("exit_code").Type == gjson.Number })
	includes(t, r.await("jobs.yaml"), "other.yaml")
	excludes(t, r.await("jobs.yaml")+r.await("other.yaml"), "# mine")
}

// The sample is what a killed server left: a run that is done and one that has paused, with their notices undelivered,
// one that was under way, and a queued event.
func TestAServedStoreOfTheFirstFormatGoesOn(t *testing.T) {
	t.Parallel()
	const sample = "../../testdata/served-v1"
	r := newRig(t)
	data := r.useDataFolder()
	team := r.startChat()
	r.env = append(r.env, serveVariables...)
	r.write("go", "")

	// A store is named after the path of its file.
	workspace := paths.Real("", r.dir)
	store := filepath.Base(paths.RecordFile("", filepath.Join(workspace, "jobs.yaml"), ""))
	places := strings.NewReplacer(
		sample+"/workspace", workspace,
		sample+"/store", filepath.Join(data, "cron", "served", store),
		sample+"/data", data,
		"2027-01-01.json", time.Now().Format(time.DateOnly)+".json")
	must(t, filepath.WalkDir(sample, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		writeWithFolders(t, places.Replace(path), strings.ReplaceAll(string(content), "/workspace", workspace))
		return err
	}))

	s := r.serveAgain()
	includes(t, s.send("GET", "/metrics", "").text, "bamboo_spent_today_usd 1.5")
	runs := s.get("/runs").Array()
	same(t, "the number of runs", len(runs), 4)
	queued, killed, paused, done := runs[0], runs[1], runs[2], runs[3]
	same(t, "the run of a known key", s.fire("work", `{"id": "done"}`), done.Get("id").Str)
	same(t, "the queued run's answer", s.awaitStatus(queued.Get("id").Str, "ok").Get("text").Str, "queued")
	same(t, "the killed run", killed.Get("status").Str, "interrupted")

	s.expect(http.StatusOK, s.asOperator("POST", "/approvals/"+paused.Get("approvals.0.id").Str, `{"allow": true}`))
	same(t, "the paused run's answer", s.awaitStatus(paused.Get("id").Str, "ok").Get("text").Str, "paused")
	s.awaitPost(team, 5)
	includes(t, fmt.Sprint(team.heard()), `"answer":"done"`, "work: paused", "work: interrupted")
}
