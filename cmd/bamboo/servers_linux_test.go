package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

func init() { programs["devserver"] = devServer }

// devServer is `devserver ADDRESS`. It redirects to the query's "to", if there is one.
func devServer() {
	log.Fatal(http.ListenAndServe(os.Args[1], http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if target := r.URL.Query().Get("to"); target != "" {
			http.Redirect(w, r, target, http.StatusFound)
			return
		}
		w.Header().Set("X-Frame-Options", "DENY")
		fmt.Fprint(w, "the agent's page")
	})))
}

func startJob(line string) modeltest.Call {
	return callOf("shell", map[string]any{"command": line, "background": true})
}

func httpGet(address string) modeltest.Call {
	return callOf("http_request", map[string]any{"url": address})
}

// freePort returns a port on which nothing listens, and that no other test will be handed meanwhile.
func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()

	// A connection that the server closes first keeps its port out of the kernel's hands for a minute.
	client, err := net.Dial("tcp", listener.Addr().String())
	must(t, err)
	defer client.Close()
	accepted, err := listener.Accept()
	must(t, err)
	must(t, accepted.Close())

	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

// browse gets a page as a person outside the sandbox would.
func browse(port string) (string, error) {
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get("http://127.0.0.1:" + port)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	return string(page), err
}

func TestRequestsReachTheRunsOwnServer(t *testing.T) {
	for _, flag := range []string{"--sandbox=auto", "--network", "--sandbox=none"} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			port := freePort(t)
			machines := newSite(t, "127.0.0.1")

			// The request is in the same reply as the job, and the server is slow to start.
			r := newRig(t,
				replyWith(startJob("sleep 1; devserver :"+port), httpGet("http://localhost:"+port)),
				replyWith(httpGet("http://localhost:"+port+"/?to=http://"+machines.address)),
				finalAnswer)
			result := r.resultOfRun(4, flag)

			includes(t, result.ToolCalls[1].Output, "HTTP 200", "X-Frame-Options: DENY", "the agent's page")
			includes(t, result.ToolCalls[2].Output, "needs approval")
			machines.expectVisits(t, 0)
		})
	}
}

func TestARequestToAServerThatHasCrashedIsNoDenial(t *testing.T) {
	t.Parallel()
	r := newRig(t, replyWith(startJob("exit 3")), replyWith(httpGet("http://localhost:"+freePort(t))), finalAnswer)
	includes(t, r.resultOfRun(0).ToolCalls[1].Output, "nothing listens on port")
}

func TestRulesBindRequestsToTheRunsOwnServer(t *testing.T) {
	t.Parallel()
	port := freePort(t)
	r := newRig(t, replyWith(startJob("devserver :"+port), httpGet("http://localhost:"+port)), finalAnswer)
	includes(t, r.resultOfRun(0, "--deny", "http_request(localhost)").ToolCalls[1].Output, "denied by policy")
}

// serveWhileWatched has the model start a server on a port, and returns once the turn has ended. The run goes on.
func serveWhileWatched(r *rig, port string, flags ...string) *person {
	r.serveTurns(
		replyWith(startJob("devserver 127.0.0.1:"+port), httpGet("http://localhost:"+port)),
		shell("fetch http://0.0.0.0:"+port),
		finalAnswer)
	person := r.converse(flags...)
	person.send(map[string]any{"type": "user", "text": "go"})
	includes(r.t, person.next("result").Raw, `"status":"ok"`, `"denied":[]`, "the agent's page")
	return person
}

func TestAPersonCanOpenTheServer(t *testing.T) {
	t.Parallel()
	port := freePort(t)
	r := newRig(t)
	person := serveWhileWatched(r, port)
	includes(t, r.lastRequest(), "the user can open it at localhost:"+port)

	page, err := browse(port)
	must(t, err)
	includes(t, page, "the agent's page")

	person.leave()
	if page, err := browse(port); err == nil {
		t.Errorf("after the run, the port still answers %q", page)
	}
}

func TestAServerTakesNoPortThatTheMachineUses(t *testing.T) {
	t.Parallel()
	machines := newSite(t, "127.0.0.1")
	r := newRig(t)
	r.serveTurns(
		replyWith(startJob("devserver :"+machines.port)),
		shell("until probe dial tcp localhost:"+machines.port+" 2>/dev/null; do sleep .01; done"),
		replyWith(httpGet("http://localhost:"+machines.port)),
		finalAnswer)
	person := r.converse()
	person.send(map[string]any{"type": "user", "text": "go"})
	includes(t, person.next("warning").Raw, "port "+machines.port+" of this machine is taken")
	includes(t, person.next("result").Raw, `"status":"ok"`, "the agent's page")
	machines.expectVisits(t, 0)

	elsewhere := regexp.MustCompile(`open it at localhost:(\d+)`).FindStringSubmatch(r.lastRequest())
	page, err := browse(elsewhere[1])
	must(t, err)
	includes(t, page, "the agent's page")
	person.leave()
}

func TestServersCanBeKeptInside(t *testing.T) {
	t.Parallel()
	port := freePort(t)
	r := newRig(t)
	r.write("private.yaml", "sandbox: {publish: false}")
	person := serveWhileWatched(r, port, "--profile", "private.yaml")

	if page, err := browse(port); err == nil {
		t.Errorf("the machine's port answers %q", page)
	}
	person.leave()
}

func TestPkillReachesOnlyTheRunsOwnProcesses(t *testing.T) {
	t.Parallel()
	sleep := "sleep 600." + freePort(t) // No other process has these arguments.
	r := newRig(t,
		replyWith(startJob("exec "+sleep)),
		shell("pkill -xf '"+sleep+"'"),
		replyWith(callOf("shell", map[string]any{"job": 1, "timeout": 60})),
		finalAnswer)

	const abiWithSignals = 6
	if landlockABI() < abiWithSignals {
		out, _ := r.command("policy", "check", "shell", `{"command": "pkill x"}`).Output()
		includes(t, string(out), "risky list")
		return
	}
	users := r.program("sleep", strings.Fields(sleep)[1])
	must(t, users.Start())

	includes(t, r.resultOfRun(0).ToolCalls[2].Output, "ended with exit code 143")
	must(t, users.Process.Kill())
	includes(t, users.Wait().Error(), "killed") // It would have been terminated, had pkill reached it.

	out, _ := r.command("policy", "check", "--sandbox", "none", "shell", `{"command": "pkill x"}`).Output()
	includes(t, string(out), "risky list")
}
