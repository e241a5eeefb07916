//go:build peers

package peers

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/modeltest"
	"github.com/bamboo/bamboo/test/servers"
)

const (
	alertsExample    = "../../configs/alerts"
	databasePassword = "database-secret-0123"

	findStuck = "SELECT t.id, t.worker FROM tasks t JOIN workers w ON w.name = t.worker " +
		"WHERE t.status = 'running' AND w.last_seen_at < now() - interval '10 minutes'"
	queueAgain = "UPDATE tasks SET status = 'queued', worker = NULL " +
		"WHERE id = 2 AND status = 'running' AND worker = 'worker-b'"

	tasksBefore = "1|done|worker-a\n2|running|worker-b\n3|running|worker-a\n"
	tasksAfter  = "1|done|worker-a\n2|queued|\n3|running|worker-a\n"
	firstAnswer = "worker-b has died, so task 2 is queued again."
	laterAnswer = "No task is stuck."
)

// alertsRig is all that stands around the example. The model is scripted, and the chat is the test's own.
type alertsRig struct {
	t *testing.T
	// dir has the example's files as they are, and the file of Alertmanager's token.
	dir      string
	adminURL string
	roleURL  string
	model    *modeltest.Script
	notices  chan gjson.Result
	server   *servers.Jobs

	alertmanager    *exec.Cmd
	alertmanagerURL string
}

func TestAlertsExample(t *testing.T) {
	r := &alertsRig{t: t, dir: t.TempDir()}
	must(t, os.CopyFS(r.dir, os.DirFS(alertsExample)))
	must(t, os.WriteFile(filepath.Join(r.dir, "bamboo-hook-token"), []byte(servers.HookToken+"\n"), 0o600))
	r.startDatabase()
	r.checkRoleIsNarrow()
	r.startBamboo()
	r.startAlertmanager()

	// An alert that is older than group_wait is sent at once.
	began := time.Now().Add(-time.Hour)
	r.postAlert(began, time.Now().Add(time.Hour))
	paused := r.checkRunPauses()
	r.checkApprovalWrites(paused)

	// One that has lost its memory notifies again, as it would after repeat_interval.
	servers.Stop(r.alertmanager)
	r.startAlertmanager()
	r.postAlert(began, time.Now().Add(time.Hour))
	r.checkNoSecondRun("repeat")
	r.postAlert(began, time.Now().Add(-time.Second))
	r.checkNoSecondRun("skipped")

	r.postAlert(time.Now(), time.Now().Add(time.Hour))
	r.checkNextIncidentRuns(paused)
	r.checkMetrics()
}

func (r *alertsRig) startDatabase() {
	port := servers.StartPostgres(r.t, servers.NewAccount(r.t), "admin-secret")
	r.adminURL = fmt.Sprintf("postgres://admin:admin-secret@127.0.0.1:%s/postgres", port)
	r.roleURL = fmt.Sprintf("postgres://bamboo_alerts:%s@127.0.0.1:%s/postgres", databasePassword, port)
	servers.Succeed(r.t, r.psql(r.adminURL, "--file=tasks.sql", "--file=role.sql",
		"--command=ALTER ROLE bamboo_alerts PASSWORD '"+databasePassword+"'"))
}

func (r *alertsRig) psql(url string, args ...string) *exec.Cmd {
	plain := []string{"--no-psqlrc", "--tuples-only", "--no-align", "--set=ON_ERROR_STOP=1", "--dbname=" + url}
	cmd := exec.Command("psql", append(plain, args...)...)
	cmd.Dir = r.dir
	return cmd
}

func (r *alertsRig) tasks() string {
	return servers.Succeed(r.t, r.psql(r.adminURL, "--command=SELECT id, status, worker FROM tasks ORDER BY id"))
}

func (r *alertsRig) checkRoleIsNarrow() {
	for _, statement := range []string{
		"SELECT payload FROM tasks",
		"UPDATE tasks SET attempts = 0",
		"DELETE FROM tasks",
		"INSERT INTO workers VALUES ('worker-c', now())",
	} {
		out, _ := r.psql(r.roleURL, "--command="+statement).CombinedOutput()
		r.includes(statement, string(out), "permission denied")
	}
}

func (r *alertsRig) startChat() string {
	r.notices = make(chan gjson.Result, 100)
	chat := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			r.t.Error(err)
		}
		r.notices <- gjson.ParseBytes(body)
	}))
	r.t.Cleanup(chat.Close)
	return chat.URL + "/on-call"
}

func (r *alertsRig) startModel() string {
	query := func(statement string) modeltest.Turn {
		call := modeltest.Call{Name: "database_execute", Args: fmt.Sprintf(`{"query": %q}`, statement)}
		return modeltest.Turn{Calls: []modeltest.Call{call}}
	}
	r.model = &modeltest.Script{
		Turns: []modeltest.Turn{query(findStuck), query(queueAgain), {Text: firstAnswer}, {Text: laterAnswer}},
	}
	server := modeltest.Start(r.model.Next)
	r.t.Cleanup(func() {
		server.Close()
		if violations := server.Violations(); len(violations) > 0 {
			r.t.Errorf("invalid requests: %q", violations)
		}
	})
	return server.URL
}

// startBamboo listens on the default port, since that is the one in alertmanager.yml.
func (r *alertsRig) startBamboo() {
	bamboo := buildBamboo(r.t)
	jobs := filepath.Join(r.dir, "jobs.yaml")
	env := []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + r.t.TempDir(),
		"ANTHROPIC_API_KEY=scripted",
		"ANTHROPIC_BASE_URL=" + r.startModel(),
		"DATABASE_URL=" + r.roleURL,
		"CHAT_URL=" + r.startChat(),
		"HOOK_TOKEN=" + servers.HookToken,
	}
	check := exec.Command(bamboo, "serve", jobs, "--check")
	check.Env = env
	r.same("the check", servers.Succeed(r.t, check), "jobs.yaml: ok, 1 job\n")

	serve := exec.Command(bamboo, "serve", jobs)
	serve.Env = env
	r.server = servers.StartJobs(r.t, serve)
}

// startAlertmanager gives it empty storage. With no address for its cluster, it has none.
func (r *alertsRig) startAlertmanager() {
	port := servers.FreePort(r.t)
	r.alertmanagerURL = "http://127.0.0.1:" + port
	r.alertmanager = exec.Command("alertmanager",
		"--config.file="+filepath.Join(r.dir, "alertmanager.yml"),
		"--storage.path="+r.t.TempDir(),
		"--web.listen-address=127.0.0.1:"+port,
		"--web.external-url="+r.alertmanagerURL,
		"--cluster.listen-address=")
	r.alertmanager.Env = []string{}
	servers.Start(r.t, port, r.alertmanager)

	status := r.askAlertmanager("/api/v2/status", "")
	r.same("Alertmanager's cluster", gjson.Get(status, "cluster.status").Str, "disabled")
}

func (r *alertsRig) askAlertmanager(path, body string) string {
	status, answer, err := servers.Request{URL: r.alertmanagerURL + path, Body: body}.Send(http.DefaultClient)
	must(r.t, err)
	if status != http.StatusOK {
		r.t.Fatalf("Alertmanager has answered %s with %d: %s", path, status, answer)
	}
	return answer
}

// postAlert does what Prometheus would. An end in the past resolves the alert.
func (r *alertsRig) postAlert(start, end time.Time) {
	r.askAlertmanager("/api/v2/alerts", fmt.Sprintf(`[{
		"labels": {"alertname": "TaskStuck", "queue": "invoices"},
		"annotations": {"summary": "A task has run for over 30 minutes"},
		"startsAt": %q,
		"endsAt": %q
	}]`, start.Format(time.RFC3339Nano), end.Format(time.RFC3339Nano)))
}

func (r *alertsRig) nextNotice(status string) gjson.Result {
	r.t.Helper()
	servers.Await(r.t, "a notice", func() bool { return len(r.notices) > 0 })
	notice := <-r.notices
	if notice.Get("status").Str != status {
		r.t.Fatalf("the notice is not of a run that is %s: %s", status, notice.Raw)
	}
	return notice
}

// checkRunPauses returns the notice of the pause.
func (r *alertsRig) checkRunPauses() gjson.Result {
	notice := r.nextNotice("paused")
	approval := notice.Get("approvals.0.id").Str
	r.includes("the first notice", notice.Get("text").Str, "stuck-task: paused", queueAgain, "/approvals/"+approval)
	r.same("what waits", r.server.Get("/approvals").Get("#.id").Raw, `["`+approval+`"]`)
	r.same("the table before the approval", r.tasks(), tasksBefore)

	requests := r.model.Requests()
	if len(requests) != 2 {
		r.t.Fatalf("the model has had %d requests before the pause", len(requests))
	}
	tools := slices.Sorted(slices.Values(requests[0].Tools))
	r.same("the list of tools", strings.Join(tools, " "), "database_execute give_up")
	r.includes("the prompt", requests[0].String(), "<event-data>", `"queue":"invoices"`, "over 30 minutes")
	r.includes("the result of the read", requests[1].Texts("result")[0], `[2,"worker-b"]`)
	return notice
}

func (r *alertsRig) checkApprovalWrites(paused gjson.Result) {
	r.server.Allow(paused.Get("approvals.0.id").Str)
	notice := r.nextNotice("ok")
	r.same("the run of the second notice", notice.Get("id").Str, paused.Get("id").Str)
	r.includes("the second notice", notice.Get("text").Str, "stuck-task: ok", firstAnswer)
	r.same("the table after the approval", r.tasks(), tasksAfter)
	r.includes("the result of the write", r.model.Requests()[2].Texts("result")[1], `"rows_affected":1`)
}

// checkNoSecondRun waits for a notification with this outcome. Any run for it would be on disk by then.
func (r *alertsRig) checkNoSecondRun(outcome string) {
	servers.Await(r.t, "an event with the outcome "+outcome, func() bool {
		return r.server.Metric("bamboo_events_total", `outcome="`+outcome+`"`) > 0
	})
	r.same("the list of runs after "+outcome, r.server.Get("/runs").Get("#.status").Raw, `["ok"]`)
	if len(r.model.Requests()) != 3 || len(r.notices) != 0 {
		r.t.Errorf("after %s, %d requests and %d new notices", outcome, len(r.model.Requests()), len(r.notices))
	}
}

// The same labels, firing again after their resolution, are another incident.
func (r *alertsRig) checkNextIncidentRuns(first gjson.Result) {
	notice := r.nextNotice("ok")
	r.same("the later answer", notice.Get("answer").Str, laterAnswer)
	if notice.Get("id").Str == first.Get("id").Str {
		r.t.Error("both incidents have the same run")
	}
}

func (r *alertsRig) checkMetrics() {
	metrics := r.server.Metrics()
	r.includes("/metrics", metrics, "bamboo_events_total{", "bamboo_runs_total{", "bamboo_notices_total{")
	promtool := exec.Command("promtool", "check", "metrics")
	promtool.Stdin = strings.NewReader(metrics)
	r.same("what promtool says", servers.Succeed(r.t, promtool), "")
}

func (r *alertsRig) same(what, got, want string) {
	r.t.Helper()
	if got != want {
		r.t.Errorf("%s is %q, want %q", what, got, want)
	}
}

func (r *alertsRig) includes(what, got string, wants ...string) {
	r.t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			r.t.Errorf("%s lacks %q:\n%s", what, want, got)
		}
	}
}
