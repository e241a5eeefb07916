//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"syscall"

	"github.com/tidwall/gjson"
)

const servedCallAfterPause = "later call of a served job, approved over HTTP"

// startServedJob gives the flags to the server, so the guard holds only if its job gets them.
func startServedJob(c *cell) {
	c.serveJob(nil)
}

// startServedPause gives the flags to the job alone, and has it pause before the guarded call.
func startServedPause(c *cell) {
	flags := append([]string{"--on-ask", "pause", "--ask", "file_read"}, c.flags...)
	c.flags = nil
	c.serveJob(flags)
}

// serveJob sends an event, allows a first question if that is about reading, and stops the server once the run is over.
func (c *cell) serveJob(flags []string) {
	asJSON, err := json.Marshal(flags)
	must(c.t, err)
	c.writeFile("jobs.yaml",
		fmt.Sprintf(`jobs: {job: {%s, prompt: "{{.event.task}}", flags: %s}}`, bearerHook, asJSON))
	c.env = append(c.env, serveVariables...)
	c.start("bamboo", "serve", "jobs.yaml", "--listen", "127.0.0.1:0", "-o", "json")

	s := &jobServer{t: c.t, client: http.DefaultClient}
	c.waitUntil(func() bool { return listeningAt(c.readFile(stderrFile)) != "" })
	s.url = listeningAt(c.readFile(stderrFile))
	s.fire("job", `{"task": "`+guardedPrompt+`"}`)

	awaitReports := func(count int) {
		c.waitUntil(func() bool { return strings.Count(c.stdout(), "\n") >= count })
	}
	reports := 1
	if flags != nil {
		awaitReports(1)
		if asked := gjson.Get(c.stdout(), "approvals.0"); asked.Get("name").Str == "file_read" {
			s.expect(http.StatusOK, s.asOperator("POST", "/approvals/"+asked.Get("id").Str, `{"allow": true}`))
			reports++
		}
	}
	if c.guard.signal == 0 {
		awaitReports(reports)
		must(c.t, c.process.Process.Signal(syscall.SIGTERM))
	}
}

// servedPauseOutcome is the guard's outcome for the run. The server itself exits 0, even at a signal.
func servedPauseOutcome(g guard) outcome {
	want := pausingOutcome(g)
	want.processExit = 0
	return want
}
