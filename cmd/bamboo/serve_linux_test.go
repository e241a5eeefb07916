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

func TestTheOperatorsOwnRunsDoNotSeeTheToken(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("env >from-shell"), finalAnswer)
	r.env = append(r.env, serveVariables...)
	r.expect(0, "run", "Go")
	excludes(t, r.await("from-shell"), serveToken)
}
