// Package tools defines what a tool is. The tools themselves are in the packages below this one.
package tools

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
)

// Tool is something that a model can call.
type Tool struct {
	llm.ToolSpec
	// Prepare checks the arguments and works out what the call would do, without doing any of it.
	Prepare func(input json.RawMessage) (*Action, error)
	// Alias is the tool's full name, if Name had to be shortened. Rules, filters and hooks accept either.
	Alias string
	// Unlisted keeps the tool out of what the model is sent. It is reached through another tool's Forward.
	Unlisted bool
	// OnlyForwarded also keeps an unlisted tool from being called by its name, or named to anyone.
	OnlyForwarded bool
	// TakesAnyArguments has Prepare called, with an empty object, even if the call's arguments are not valid JSON.
	TakesAnyArguments bool
	// Forward, if set, turns a call into the call of another tool, which is what the gate then judges.
	Forward func(llm.Call) (llm.Call, bool)
}

// Action is a call that is ready to run. What it declares is all that the gate knows of it.
type Action struct {
	// Path is the file or folder that the call reads or changes.
	Path Path
	// Files is set in place of Path if the call may change several. Each is judged, and the strictest verdict stands.
	Files []File
	// SentTo names the tool that the model called, if that has forwarded the call to another. The gate fills it in.
	SentTo string
	// Command is set if the call runs a program.
	Command *Command
	// Job is the number of the background job that the call reads, types into or stops.
	Job int
	// Host is where the call sends a request, as HOST:PORT.
	Host string
	// Endpoint is set in place of Host if the request goes to a named endpoint.
	Endpoint string
	// Private is true if the host has turned out to have a private address, which the permit did not cover.
	Private bool
	// ToOwnServer is set if the host is localhost. It reports whether the request goes to a server that a command has
	// started, which is known only once the calls before it have run. Its first answer stands.
	ToOwnServer func() bool
	// Subject is what a rule's pattern is matched against, if the call has none of the above.
	Subject string
	// Alias is the alias of the call's tool. The gate fills it in.
	Alias string
	// Writes is true if the call changes the path, or anything else.
	Writes bool
	// EndsSteps is true if the agent takes no step after the call's reply, as after a handoff. Only the process that
	// runs the call knows of that, so it must not run while another call of the reply is left open.
	EndsSteps bool
	// MaxOutput lowers the size of result that the model gets, if it is not zero.
	MaxOutput int
	// Preview, if set, shows a person who is asked what the call would do. It changes nothing.
	Preview func() (string, error)
	// Reviewed, if set, is told the SHA-256 of each file, by real path, as it is in the preview that a person answers.
	// The call may replace that content though the model has not seen it.
	Reviewed func(sums map[string]string)
	// Bindings, if set, returns what the call's names stand for in this process, such as a database's address or the
	// value of a variable. An approval given in another process holds only if they are the same. They may be secret.
	Bindings func() []string
	// Run does the work. An error goes back to the model, so it should say what to do instead.
	Run func(context.Context, Permit) (Result, error)
}

// Permit is what the gate has granted a call.
type Permit struct {
	// Unconfined lets a command run outside the sandbox.
	Unconfined bool
	// NamedHost is true if the host was allowed by name, and so may have a private address.
	NamedHost bool
	// CallID names the call in a question that comes up while it runs.
	CallID string
	// Planning is true while the agent may only look.
	Planning bool
	// ShowSecrets is true if the user has allowed a .env or key file to be read, which is then not masked.
	ShowSecrets bool
	// Approved is true if the policy has had a question about the call, and the answer was yes.
	Approved bool
	// Show, if set, is to be given a command's output as it comes.
	Show func(string)
	// Extend puts a further need, such as a redirect, to the gate.
	Extend func(context.Context, *Action) (Permit, error)
}

// Path is an absolute path as it was named, and with its links resolved.
type Path struct {
	Named, Real string
}

// Command is a command line and where it runs.
type Command struct {
	Line string
	Dir  Path
	// Language is set for a snippet of code. Line is then just the program that runs it.
	Language string
	// Unsandboxed is true if the model asks to run it outside the sandbox.
	Unsandboxed bool
	// Undo is nil if nothing that the command deletes could be brought back. The gate fills it in.
	Undo Undo
	// Background is true if the call returns once the command has started.
	Background bool
	// Input is set if the model gives the command input, or may do so later. What a job has been typed is known only
	// once the calls before this one have run.
	Input func() Input
}

// Input is text for a command's standard input.
type Input struct {
	Text string
	// Job is the command that gets the text, if an earlier call has started it. Line is then the text as well.
	Job *Command
	// Earlier is what that command has been given already, call by call.
	Earlier []string
	// Terminal is true if the text is typed on a terminal.
	Terminal bool
}

// Undo knows which files could be deleted with nothing lost. Its paths have no link in them but as the last name.
type Undo interface {
	// Stored reports whether undoing the turn would bring a file back, with all that anyone else has put in it.
	Stored(path string) bool
	// Made reports whether the run created a file, and nobody else has changed it since.
	Made(path string) bool
	// Displaced reports whether the run has moved content to a path that could not be brought back.
	Displaced(path string) bool
}

// Result is what a call produced.
type Result struct {
	Text    string
	IsError bool
	// After is user content to follow the results, which is how an image reaches every protocol.
	After []llm.Part
	// Diff and Change show people what changed. The model gets neither.
	Diff   string
	Change *event.FileChange
	// OtherChanges follow Change if the call has changed several files.
	OtherChanges []event.FileChange
	// Data is the result as JSON, for a command that makes the call itself.
	Data json.RawMessage
}

// Textf returns a successful result.
func Textf(format string, args ...any) (Result, error) {
	return Result{Text: fmt.Sprintf(format, args...)}, nil
}

// Typed builds a tool whose schema and argument checks both come from the struct A: a field is
// required unless it is omitempty, and its jsonschema tag describes it.
func Typed[A any](name, description string, prepare func(A) (*Action, error)) Tool {
	schema := schemaOf[A]()
	return Tool{
		ToolSpec: llm.ToolSpec{Name: name, Description: description, Schema: schemaJSON(schema)},
		Prepare: func(input json.RawMessage) (*Action, error) {
			args, err := decodeArguments[A](schema, input)
			if err != nil {
				return nil, fmt.Errorf("bad arguments for %s: %w", name, err)
			}
			return prepare(args)
		},
	}
}
