package loop

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/llm/textcall"
)

const (
	// maxUnfinishedReplies bounds how many replies in a row may be cut off or paused.
	maxUnfinishedReplies = 5
	// maxBadCalls bounds how many times in a row a model is asked to put right a call that it wrote as text.
	maxBadCalls = 3
)

// nextReply gets a reply from the model, as the guardrails and hooks leave it.
func (t *Turn) nextReply(ctx context.Context, purpose purpose) (*received, error) {
	if _, err := t.fire(ctx, hooks.Input{Event: hooks.PreModel}); err != nil {
		return nil, err
	}
	if err := t.tellNotes(); err != nil {
		return nil, err
	}
	started := time.Now()
	reply, err := t.requestWithRoom(ctx, purpose)
	if err != nil {
		return nil, err
	}

	message := reply.Message
	t.settleCalls(message)
	outcome, err := t.fire(ctx, hooks.Input{
		Event:      hooks.PostModel,
		Text:       new(message.Text()),
		Calls:      message.Calls,
		Usage:      &reply.Usage,
		DurationMS: new(time.Since(started).Milliseconds()),
	})
	if err != nil {
		return nil, err
	}
	if replacement := outcome.Output.Output; replacement != nil {
		replaceText(message, *replacement)
	}
	return reply, nil
}

// settleCalls puts a reply's calls into our form and redacts them, since what a guardrail redacts must not be stored.
//
// The reply keeps its native form, with the calls as the model wrote them, so that signatures over it stay valid. It
// loses that form if something in it is redacted, or if it lacks arguments that could be recovered.
func (t *Turn) settleCalls(message *llm.Message) {
	for i, written := range message.Calls {
		call, unclear := t.Loop.Gate.Normalize(written)
		if unclear != nil {
			call = written // The gate then finds the same fault, and reports it.
		}
		screened, redacted := t.screen(call)
		_, redactedAsWritten := t.screen(written)
		if redacted || redactedAsWritten || call.Malformed != written.Malformed {
			message.Native = nil
		}
		message.Calls[i] = screened
	}
}

func (t *Turn) screen(call llm.Call) (screened llm.Call, redacted bool) {
	screened, _ = t.Loop.Gate.Screen(call) // The gate refuses a blocked call when it gets there.
	return screened, !bytes.Equal(screened.Input, call.Input) || screened.Malformed != call.Malformed
}

// replaceText gives a reply another text, unless that would leave it empty, which providers refuse.
func replaceText(message *llm.Message, text string) {
	if strings.TrimSpace(text) == "" && len(message.Calls) == 0 {
		return
	}
	setText(message, text)
}

// setText gives a reply another text. It loses its native form, which holds the old one.
func setText(message *llm.Message, text string) {
	message.Parts = nil
	message.Native = nil
	message.AddText(text)
}

// accept adds a whole reply to the history.
func (t *Turn) accept(message *llm.Message) error {
	t.extendAnswer(message.Answer())
	t.continuing = false
	t.Loop.Emit(event.Message{Role: message.Role, Text: message.Text(), Calls: message.Calls})
	return t.History.Add(message)
}

func (t *Turn) extendAnswer(text string) {
	if !t.continuing {
		t.Answer = ""
	}
	t.Answer += text
}

// askForTheRest keeps the text of a reply that hit the output cap, and asks the model to go on. All its
// calls are dropped: the last is incomplete, and the others may depend on it.
func (t *Turn) askForTheRest(cut *received) error {
	text := cut.Message.Text()
	inAnswer := len(cut.Message.Calls) == 0 && cut.badCall == nil && text != ""
	instruction := "Your reply was cut off at the output limit, and none of its tool calls ran. " +
		"Try again in smaller steps, such as a short file that you then extend."
	if inAnswer {
		instruction = "Your reply was cut off at the output limit. " +
			"Continue from exactly where it stopped, repeating nothing."
		t.extendAnswer(text)
	}
	t.continuing = inAnswer
	t.Loop.Emit(event.Message{Role: llm.Assistant, Text: text, Partial: true})

	// A reply without text gets no placeholder, since small models would answer with it.
	if text != "" {
		if err := t.History.Add(llm.Say(llm.Assistant, text)); err != nil {
			return err
		}
	}
	if err := t.Tell(instruction); err != nil {
		return err
	}
	t.unfinishedReplies++
	if t.unfinishedReplies >= maxUnfinishedReplies {
		return &event.Stop{
			Reason:  event.ReasonTokens,
			Message: "the model's replies keep hitting the output cap; raise --max-tokens",
		}
	}
	return nil
}

// askForARealCall sends back a reply that tried to call a tool in its text. Such a reply is never the answer.
func (t *Turn) askForARealCall(problem error) error {
	t.Answer = ""
	t.badCalls++
	if t.badCalls > maxBadCalls {
		return &llm.Error{Message: fmt.Sprintf("%s wrote a tool call as text that could not be run, %d times in a row "+
			"(the last time, %v); start the server with its parser for tool calls (llama.cpp: --jinja; vLLM: "+
			"--enable-auto-tool-choice and --tool-call-parser), or use a model that is trained to call tools",
			t.Loop.Requester.Model().Name, t.badCalls, problem)}
	}

	t.warn(fmt.Sprintf("the model wrote a tool call as text, and is asked again because %v", problem))
	return t.Tell(fmt.Sprintf("Your reply has a tool call written as text. Nothing was run, because %v.\n"+
		"To call a tool, use the tool-calling interface. If you cannot, reply with only this, with no code fence: "+
		`<tool_call>{"name": "TOOL", "arguments": {...}}</tool_call>`+"\nThe tools are: %s.\n"+
		"If you meant only to show a call, give your whole answer again, with the call in a code block marked `%s`.",
		problem, toolNames(t.History.Tools), textcall.QuotingFence))
}

// hasLostItsCall reports whether a reply with no call stops where one would begin. Some servers, Ollama among them,
// drop a call that they cannot parse, and leave the words that led up to it. A turn doubts only one such reply,
// since an answer may end in that way too.
func (t *Turn) hasLostItsCall(reply *received) bool {
	said := strings.TrimSpace(reply.Message.Text())
	leadsOn := strings.HasSuffix(said, ":") || strings.HasSuffix(said, "：")
	mayCall := len(t.History.Tools) > 0 && t.Iterations < t.Loop.MaxIterations
	return leadsOn && mayCall && !t.askedForLostCall && !t.Loop.Requester.Verbatim
}

func (t *Turn) askForLostCall() error {
	t.askedForLostCall = true
	t.warn("the model's reply ends where a tool call would begin, so it is asked again")
	return t.Tell("Your reply ends with a colon, and no tool call came with it. " + adviceOnLostCall(t.History.Tools))
}

// adviceOnLostCall tells a model how to go on after a reply from which the server may have dropped a call.
func adviceOnLostCall(tools []llm.ToolSpec) string {
	if len(tools) == 0 {
		return "Give your answer."
	}
	return "A call is lost if its JSON is broken or it names no tool. The tools are: " + toolNames(tools) +
		". Make the call again or, if the work is done, give your whole answer."
}

func toolNames(tools []llm.ToolSpec) string {
	var names []string
	for _, tool := range tools {
		names = append(names, tool.Name)
	}
	return strings.Join(names, ", ")
}
