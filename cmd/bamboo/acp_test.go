//go:build unix

package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

func TestACPStreamsATurn(t *testing.T) {
	t.Parallel()
	write := fileWrite("note", "new\n")
	write.Thinking = "A note is wanted."
	r := newRig(t,
		write, modeltest.Turn{Text: "Done."},
		shell("until test -e seen; do sleep 0.01; done"), modeltest.Turn{Text: "Seen."})
	e := r.editor()
	e.newSession()

	turn := e.prompt("Write a note.")
	turn.expect(t,
		"agent_thought_chunk: A note is wanted.",
		"tool_call edit: file_write note",
		"tool_call_update: completed",
		"agent_message_chunk: Done.",
		"result end_turn")
	includes(t, r.lastRequest(), "user: Write a note.")
	includes(t, r.await("note"), "new")

	started, ended := turn.first("tool_call"), turn.first("tool_call_update")
	if id := started.Get("toolCallId").Str; id == "" || ended.Get("toolCallId").Str != id {
		t.Errorf("%s does not end %s", ended.Raw, started.Raw)
	}
	includes(t, started.Get("[status,rawInput.file_path]").Raw, `["in_progress","note"]`)
	includes(t, ended.Get("content.0.[type,newText]").Raw, `["diff","new\n"]`)
	if path := ended.Get("content.0.path").Str; !filepath.IsAbs(path) || filepath.Base(path) != "note" {
		t.Errorf("the diff is of %q", path)
	}

	// This command ends only after the editor has heard of it, so updates are not held back until the turn ends.
	e.sendPrompt("Wait for me.")
	includes(t, e.receive().Get("params.update.title").Str, "until test -e seen")
	r.write("seen", "")
	e.awaitResponse().expect(t, "tool_call_update: completed", "agent_message_chunk: Seen.", "result end_turn")
	e.hangUp()
}

func TestACPAsksForPermission(t *testing.T) {
	t.Parallel()
	done := modeltest.Turn{Text: "Done."}
	r := newRig(t,
		fileWrite("allowed", "yes\n"), done,
		fileWrite("refused", "no\n"), done,
		shell("touch always"), shell("touch always"), done)
	e := r.editor("--permission-mode", "ask")
	e.newSession()

	e.choices = []string{"allow_once"}
	turn := e.prompt("Write one.")
	turn.expect(t,
		"tool_call edit: file_write allowed",
		"tool_call_update: completed",
		"agent_message_chunk: Done.",
		"result end_turn")
	if len(turn.questions) != 1 || !r.exists("allowed") {
		t.Fatalf("the file was not written after one question: %v", turn.questions)
	}
	question := turn.questions[0]
	includes(t, question.Get("options.#.kind").Raw, `["allow_once","allow_always","reject_once"]`)
	includes(t, question.Get("toolCall.content").Raw, "+yes")
	if question.Get("toolCall.toolCallId").Str != turn.first("tool_call").Get("toolCallId").Str {
		t.Errorf("the question is about another call: %s", question.Raw)
	}

	e.choices = []string{"reject_once"}
	e.prompt("Write another.").expect(t,
		"tool_call edit: file_write refused",
		"tool_call_update: failed",
		"agent_message_chunk: Done.",
		"result end_turn")
	includes(t, r.lastRequest(), "denied by the user")
	if r.exists("refused") {
		t.Error("the refused call ran")
	}

	e.choices = []string{"allow_always"}
	turn = e.prompt("Touch it twice.")
	turn.expect(t,
		"tool_call execute: shell touch always", "tool_call_update: completed",
		"tool_call execute: shell touch always", "tool_call_update: completed",
		"agent_message_chunk: Done.", "result end_turn")
	if len(turn.questions) != 1 {
		t.Errorf("there were %d questions, want 1", len(turn.questions))
	}
	e.hangUp()
}

func TestACPKeepsToADenyRule(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("rm victim"), modeltest.Turn{Text: "I may not."})
	r.write("victim", "")
	e := r.editor("--deny", "shell(rm *)")
	e.newSession()

	// The editor has no choice ready, so a question would fail the test.
	turn := e.prompt("Remove it.")
	turn.expect(t,
		"tool_call execute: shell rm victim",
		"tool_call_update: failed",
		"agent_message_chunk: I may not.",
		"result end_turn")
	includes(t, turn.first("tool_call_update").Get("content").Raw, "shell(rm *)")
	if !r.exists("victim") {
		t.Error("the denied call ran")
	}
	e.hangUp()
}

func TestACPCancelStopsTheTurnAndItsCommand(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("sleep 600 & echo $! >child; wait"), modeltest.Turn{Text: "Here again."})
	e := r.editor()
	e.newSession()

	e.sendPrompt("Wait.")
	child := r.await("child")
	e.send(jsonObject{"method": "session/cancel", "params": jsonObject{"sessionId": e.session}})
	e.awaitResponse().expect(t,
		"tool_call execute: shell sleep 600 & echo $! >child; wait", "tool_call_update: failed", "result cancelled")
	must(t, awaitExit(child))

	e.prompt("Go on.").expect(t, "agent_message_chunk: Here again.", "result end_turn")
	includes(t, r.lastRequest(), "user: Wait.", "user: Go on.")
	e.hangUp()
}

func TestACPLoadsASession(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("echo once >>ran"), modeltest.Turn{Text: "It ran."}, modeltest.Turn{Text: "I remember."})
	first := r.editor()
	first.newSession()
	first.prompt("Run it.")
	first.hangUp()

	const invalidParams = "error: -32602"
	second := r.editor()
	second.session = first.session
	second.prompt("It is not open yet.").expect(t, invalidParams)
	second.loadSession("missing").expect(t, invalidParams)

	second.loadSession(first.session).expect(t,
		"user_message_chunk: Run it.",
		"tool_call execute: shell echo once >>ran",
		"tool_call_update: completed",
		"agent_message_chunk: It ran.",
		"result")
	second.prompt("Go on.").expect(t, "agent_message_chunk: I remember.", "result end_turn")
	includes(t, r.lastRequest(), "user: Run it.", "assistant: It ran.", "user: Go on.")
	if ran := r.await("ran"); ran != "once" {
		t.Errorf("loading ran the command again: %q", ran)
	}
	second.hangUp()
}

func TestACPReportsLimitsAndErrors(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("true"), modeltest.Turn{Text: "So far."}, modeltest.Turn{Status: 401})
	e := r.editor("--max-iterations", "1")
	e.newSession()

	// The protocol has fewer stop reasons than bamboo, so the editor is also told in words.
	includes(t, strings.Join(e.prompt("Go.").transcript(), "\n"), "--max-iterations", "result max_turn_requests")

	failed := e.prompt("Again.")
	failed.expect(t, "error: -32603")
	includes(t, failed.response.Get("error.message").Str, "HTTP 401")
	e.hangUp()
}

func TestACPAnnouncesCommandsAndClosesASession(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("sleep 600 & echo $! >child; wait"), modeltest.Turn{Text: "Here again."})
	writeWithFolders(t, filepath.Join(r.dir, ".claude/commands/fix.md"), "---\nargument-hint: ISSUE\n---\nFix it")
	e := r.editor("--trust")
	e.newSession()

	const announced = `["available_commands_update",[{"description":"Fix it","input":{"hint":"ISSUE"},"name":"fix"}]]`
	const fields = "[sessionUpdate,availableCommands]"
	includes(t, e.receive().Get("params.update."+fields).Raw, announced)

	// Closing ends the turn and its command. The two responses may come in either order.
	e.sendPrompt("/fix 12")
	child := r.await("child")
	e.sendRequest("session/close", jsonObject{"sessionId": e.session})
	var results []string
	for len(results) < 2 {
		if message := e.receive(); message.Get("id").Exists() {
			results = append(results, message.Get("result").Raw)
		}
	}
	includes(t, strings.Join(results, " "), `"stopReason":"cancelled"`, "{}")
	must(t, awaitExit(child))
	e.prompt("Anyone there?").expect(t, "error: -32602")

	// The journal has been let go.
	includes(t, r.expect(0, "run", "--resume", e.session, "Go on."), "Here again.")
	includes(t, e.loadSession(e.session).first("available_commands_update").Get(fields).Raw, announced)
	e.hangUp()
}
