package main

import (
	"fmt"
	"os"
	"testing"
)

func TestNoJobSeesTheServersSecrets(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("env >from-shell"), finalAnswer)
	team := r.startChat()
	s := r.serveJobs(`
jobs:
  look:
    ` + bearerHook + `
    prompt: Go
    flags: [--permission-mode, full, --hook, "preToolUse=env >from-hook"]` + teamChat)
	s.awaitStatus(s.fire("look", "{}"), "ok")

	includes(t, r.await("from-shell"), "PATH=")
	excludes(t, r.await("from-shell"), serveToken, hookToken, team.url)
	excludes(t, r.await("from-hook"), serveToken)

	ofServer, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", s.process.Process.Pid))
	must(t, err)
	includes(t, string(ofServer), "PATH=")
	excludes(t, string(ofServer), serveToken)
}

func TestARunThatGoesOnElsewhereSeesNoneOfTheFilesSecrets(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("env >before"), shell("touch x; env >after"), finalAnswer)
	team := r.startChat()
	r.env = append(r.env, "CHANNEL=part-of-an-address", "ROUTE=a-routing-code", "SHORT=tiny")
	s := r.serveJobs(`
jobs:
  look: {` + bearerHook + `, prompt: Go, ` + asksBeforeTouch + `}
  other: {webhook: {secret: "x${SHORT}"}, prompt: Go}
notify: {team: {url: "${CHAT_URL}/${CHANNEL}", headers: {X-Route: "${ROUTE}"}}}`)

	s.fire("look", "{}")
	r.expect(0, "approvals", "allow", s.awaitPost(team, 1).Get("approvals.0.id").Str)
	for _, file := range []string{"before", "after"} {
		excludes(t, r.await(file), hookToken, team.url, "CHANNEL=", "ROUTE=", "SHORT=")
	}
}

func TestTheOperatorsOwnRunsDoNotSeeTheToken(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("env >from-shell"), finalAnswer)
	r.env = append(r.env, serveVariables...)
	r.expect(0, "run", "Go")
	excludes(t, r.await("from-shell"), serveToken)
}
