//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

// jsonObject is a JSON object to send.
type jsonObject = map[string]any

// editor is the client of a `bamboo acp` process. It writes and reads the JSON-RPC itself, so that it shares no
// library with what it tests.
type editor struct {
	t      testing.TB
	dir    string
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout *os.File
	lines  *bufio.Scanner

	lastID  int
	session string
	// choices are the kinds of option to pick, one for each permission request to come.
	choices []string
}

// acpExchange is all that bamboo sent for one request.
type acpExchange struct {
	updates   []gjson.Result
	questions []gjson.Result
	response  gjson.Result
}

// editor starts `bamboo acp` and initializes the connection.
func (r *rig) editor(flags ...string) *editor {
	r.t.Helper()
	e := &editor{t: r.t, dir: r.dir, cmd: r.command(append([]string{"acp"}, flags...)...)}
	e.cmd.Dir = r.t.TempDir() // The workspace must come from the session, and not from the process.
	e.cmd.Stderr = r.t.Output()

	var err error
	e.stdin, err = e.cmd.StdinPipe()
	must(r.t, err)
	stdout, err := e.cmd.StdoutPipe()
	must(r.t, err)
	e.stdout = stdout.(*os.File)
	e.lines = bufio.NewScanner(stdout)
	must(r.t, e.cmd.Start())
	r.t.Cleanup(func() { _ = e.cmd.Wait() })

	hello := e.request("initialize", jsonObject{"protocolVersion": 1, "clientCapabilities": jsonObject{}})
	const fields = "result.[protocolVersion,agentInfo.name,agentCapabilities.loadSession]"
	includes(r.t, hello.response.Get(fields).Raw, `[1,"bamboo",true]`)
	return e
}

func (e *editor) send(message jsonObject) {
	e.t.Helper()
	message["jsonrpc"] = "2.0"
	must(e.t, json.NewEncoder(e.stdin).Encode(message))
}

func (e *editor) sendRequest(method string, params jsonObject) {
	e.t.Helper()
	e.lastID++
	e.send(jsonObject{"id": e.lastID, "method": method, "params": params})
}

func (e *editor) receive() gjson.Result {
	e.t.Helper()
	must(e.t, e.stdout.SetReadDeadline(time.Now().Add(time.Minute)))
	if !e.lines.Scan() {
		e.t.Fatalf("bamboo sent nothing more: %v", e.lines.Err())
	}
	message := gjson.Parse(e.lines.Text())
	if !gjson.Valid(e.lines.Text()) || message.Get("jsonrpc").Str != "2.0" {
		e.t.Fatalf("this is not JSON-RPC: %s", e.lines.Text())
	}
	return message
}

// awaitResponse reads up to the response to the latest request, and answers permission requests on the way.
func (e *editor) awaitResponse() acpExchange {
	e.t.Helper()
	var exchange acpExchange
	for {
		message := e.receive()
		method := message.Get("method").Str
		if method == "" && message.Get("id").Int() == int64(e.lastID) {
			exchange.response = message
			return exchange
		}
		if message.Get("params.sessionId").Str != e.session {
			e.t.Fatalf("this is not for session %s: %s", e.session, message.Raw)
		}

		switch method {
		case "session/update":
			exchange.updates = append(exchange.updates, message.Get("params.update"))
		case "session/request_permission":
			exchange.questions = append(exchange.questions, message.Get("params"))
			e.answer(message)
		default:
			e.t.Fatalf("this was not expected: %s", message.Raw)
		}
	}
}

func (e *editor) answer(question gjson.Result) {
	e.t.Helper()
	if len(e.choices) == 0 {
		e.t.Fatalf("this question was not expected: %s", question.Raw)
	}
	option := question.Get(fmt.Sprintf("params.options.#(kind==%q).optionId", e.choices[0]))
	if !option.Exists() {
		e.t.Fatalf("there is no option %s in %s", e.choices[0], question.Raw)
	}
	e.choices = e.choices[1:]

	selected := jsonObject{"outcome": "selected", "optionId": option.Str}
	e.send(jsonObject{"id": json.RawMessage(question.Get("id").Raw), "result": jsonObject{"outcome": selected}})
}

func (e *editor) request(method string, params jsonObject) acpExchange {
	e.t.Helper()
	e.sendRequest(method, params)
	return e.awaitResponse()
}

func (e *editor) newSession() {
	e.t.Helper()
	opened := e.request("session/new", jsonObject{"cwd": e.dir, "mcpServers": []any{}})
	e.session = opened.response.Get("result.sessionId").Str
	if e.session == "" {
		e.t.Fatalf("there is no session in %s", opened.response.Raw)
	}
}

func (e *editor) loadSession(id string) acpExchange {
	e.t.Helper()
	e.session = id
	return e.request("session/load", jsonObject{"sessionId": id, "cwd": e.dir, "mcpServers": []any{}})
}

func (e *editor) sendPrompt(text string) {
	e.t.Helper()
	prompt := []jsonObject{{"type": "text", "text": text}}
	e.sendRequest("session/prompt", jsonObject{"sessionId": e.session, "prompt": prompt})
}

func (e *editor) prompt(text string) acpExchange {
	e.t.Helper()
	e.sendPrompt(text)
	return e.awaitResponse()
}

// hangUp closes the connection, at which bamboo must exit 0.
func (e *editor) hangUp() {
	e.t.Helper()
	must(e.t, e.stdin.Close())
	must(e.t, e.cmd.Wait())
}

// transcript has a line for each update, with the chunks of one text joined, and then one for the response.
func (x acpExchange) transcript() []string {
	var lines []string
	var previous string
	for _, update := range x.updates {
		kind := update.Get("sessionUpdate").Str
		switch kind {
		case "tool_call":
			lines = append(lines, fmt.Sprintf("%s %s: %s", kind, update.Get("kind"), update.Get("title")))
		case "tool_call_update":
			lines = append(lines, kind+": "+update.Get("status").Str)
		case previous:
			lines[len(lines)-1] += update.Get("content.text").Str
		default:
			lines = append(lines, kind+": "+update.Get("content.text").Str)
		}
		previous = kind
	}

	if failure := x.response.Get("error"); failure.Exists() {
		return append(lines, "error: "+failure.Get("code").Raw)
	}
	return append(lines, strings.TrimSpace("result "+x.response.Get("result.stopReason").Str))
}

func (x acpExchange) expect(t testing.TB, want ...string) {
	t.Helper()
	if got := x.transcript(); !slices.Equal(got, want) {
		t.Fatalf("got  %q\nwant %q\nthe response is %s", got, want, x.response.Raw)
	}
}

// first returns the first update of a kind.
func (x acpExchange) first(kind string) gjson.Result {
	for _, update := range x.updates {
		if update.Get("sessionUpdate").Str == kind {
			return update
		}
	}
	return gjson.Result{}
}
