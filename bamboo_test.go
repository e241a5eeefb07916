package bamboo_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bamboo/bamboo"
	"github.com/bamboo/bamboo/internal/modeltest"
)

// goEnv is the environment before TestMain hides the developer's own files.
var goEnv = os.Environ()

func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "bamboo-home")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)

	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "CLAUDE_CONFIG_DIR"} {
		_ = os.Setenv(name, home)
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAProgramInAnotherModule(t *testing.T) {
	program := buildConsumer(t)
	mcpURL := startPingServer(t)
	calls := []modeltest.Call{
		{Name: "mcp__remote__ping"},
		{Name: "shell", Args: `{"command": "touch ~/escaped"}`},
		{Name: "shell", Args: `{"command": "git push"}`},
	}
	script := &modeltest.Script{Turns: []modeltest.Turn{{Input: 7500, Calls: calls}, {Text: "done"}}}
	server := modeltest.Start(script.Next)
	defer server.Close()

	run := exec.Command(program, t.TempDir(), mcpURL)
	run.Env = append(os.Environ(), "ANTHROPIC_API_KEY=scripted", "ANTHROPIC_BASE_URL="+server.URL)
	out, err := run.CombinedOutput()

	const want = "compacting 3\nok done 1 true <nil>\ninterrupted 130\nmcp__remote__ping p*ng\n"
	if err != nil || string(out) != want {
		t.Errorf("%v\n%s", err, out)
	}
}

// buildConsumer builds testdata/consumer as a module of its own, and returns the path of the program.
func buildConsumer(t *testing.T) string {
	const module = "github.com/bamboo/bamboo"
	root, err := os.Getwd()
	must(t, err)
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/consumer")))

	// It requires the same versions as this module, so that nothing has to be fetched.
	header := fmt.Sprintf("module example.com/consumer\nrequire %s v0.0.0\nreplace %s => %q", module, module, root)
	for _, name := range []string{"go.mod", "go.sum"} {
		content, err := os.ReadFile(name)
		must(t, err)
		adapted := strings.Replace(string(content), "module "+module, header, 1)
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(adapted), 0o600))
	}

	build := exec.Command("go", "build", "-o", "consumer")
	build.Dir = dir
	build.Env = goEnv
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return filepath.Join(dir, "consumer")
}

// startPingServer returns the URL of an MCP server whose one tool, ping, says "pong".
func startPingServer(t *testing.T) string {
	ping := func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "pong"}}}, nil, nil
	}
	tools := sdk.NewServer(&sdk.Implementation{Name: "remote"}, nil)
	sdk.AddTool(tools, &sdk.Tool{Name: "ping"}, ping)

	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return tools }, nil)
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestBadOptions(t *testing.T) {
	takesStruct := func(context.Context, struct{}) (string, error) { return "", nil }
	takesInt := func(context.Context, int) (string, error) { return "", nil }
	optionsByError := map[string]bamboo.Option{
		"needs a name":       bamboo.WithTools(bamboo.NewTool("two words", "", takesStruct)),
		"are a struct":       bamboo.WithTools(bamboo.NewTool("n", "", takesInt)),
		"the same name":      bamboo.WithTools(bamboo.NewTool("shell", "", takesStruct)),
		"unknown hook event": bamboo.WithHook("never", nil),
		"unknown key":        bamboo.Set("limits.cost", "1"),
		"unknown tool":       bamboo.WithBuiltInTools("bash"),
	}
	for want, option := range optionsByError {
		_, err := bamboo.New(t.Context(), model, option)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

// Each call hangs here if it waits for the reader, until the test binary times out.
func TestCallsReturnWhenTheReaderLeavesAfterCancelling(t *testing.T) {
	const prompt = "wait {}"
	calls := map[string]func(*testing.T, context.Context, ...bamboo.Option){
		"Run": func(t *testing.T, ctx context.Context, options ...bamboo.Option) {
			_, err := newAgent(t, options...).Run(ctx, prompt)
			wantStatus(t, err, "interrupted")
		},
		"Step": func(t *testing.T, ctx context.Context, options ...bamboo.Option) {
			err := stepToEnd(ctx, newAgent(t, options...), prompt)
			wantStatus(t, err, "interrupted")
		},
		"Serve": func(t *testing.T, ctx context.Context, options ...bamboo.Option) {
			agent := newAgent(t, append(options, inputOf(prompt))...)
			if err := agent.Serve(ctx); !errors.Is(err, context.Canceled) {
				t.Errorf("Serve returned %v", err)
			}
		},
		"RunFlow": func(t *testing.T, ctx context.Context, options ...bamboo.Option) {
			path := filepath.Join(t.TempDir(), "flow.yaml")
			must(t, os.WriteFile(path, fmt.Appendf(nil, "steps: [{id: only, prompt: %q}]", prompt), 0o600))
			_, err := bamboo.RunFlow(ctx, path, nil, 1, append(options, bamboo.WithWorkspace(t.TempDir()))...)
			wantStatus(t, err, "interrupted")
		},
	}
	for name, call := range calls {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, cancel := context.WithCancel(t.Context())
			events := make(chan bamboo.Event)
			go func() {
				defer cancel()
				for event := range events {
					if _, ok := event.Body.(bamboo.ToolStart); ok {
						return
					}
				}
			}()
			defer close(events)

			// Close, which newAgent leaves for the end of the test, has no reader either.
			call(t, ctx, model, bamboo.WithTools(waitTool()), bamboo.WithEvents(events))
		})
	}
}

func TestAReaderThatCancelsAndReadsOnGetsEveryEvent(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	events := make(chan bamboo.Event)
	agent := newAgent(t, model, bamboo.WithTools(waitTool()), bamboo.WithEvents(events))

	var result *bamboo.Result
	var err error
	go func() {
		defer close(events)
		result, err = agent.Run(ctx, "wait {}")
	}()
	var types []string
	var last bamboo.Event
	for event := range events {
		if _, ok := event.Body.(bamboo.ToolStart); ok {
			cancel()
		}
		if _, isWarning := event.Body.(bamboo.Warning); !isWarning { // Warnings depend on the machine.
			types = append(types, event.Body.Type())
		}
		last = event
	}

	wantStatus(t, err, "interrupted")
	want := []string{"run_start", "usage", "message", "tool_start", "tool_end", "result"}
	if !slices.Equal(types, want) {
		t.Errorf("the events were %q, want %q", types, want)
	}
	if last.Body != result {
		t.Errorf("the last event is not the result of Run: %+v", last.Body)
	}
}

func TestAPromptThatJoinsATurnPassesThePreRunHook(t *testing.T) {
	const first, late = "echo {}", "a late prompt"
	ways := map[string]func(*testing.T, ...bamboo.Option) error{
		"WithInput": func(t *testing.T, options ...bamboo.Option) error {
			_, err := newAgent(t, append(options, inputOf(late))...).Run(t.Context(), first)
			return err
		},
		"Step": func(t *testing.T, options ...bamboo.Option) error {
			agent := newAgent(t, options...)
			if result, err := agent.Step(t.Context(), first); result != nil {
				t.Fatalf("the turn ended at its first step: %v", err)
			}
			return stepToEnd(t.Context(), agent, late)
		},
	}
	for name, join := range ways {
		t.Run(name+"/blocked", func(t *testing.T) {
			client := &recordingParrot{}
			hook := onPrompt(late, bamboo.HookOutput{Decision: bamboo.Block, Reason: "too late"})
			wantStatus(t, join(t, client.option(), bamboo.WithTools(echoTool()), hook), "blocked")
			if !client.heard(first) || client.heard(late) {
				t.Errorf("the client got %q", client.texts)
			}
		})
		t.Run(name+"/rewritten", func(t *testing.T) {
			client := &recordingParrot{}
			hook := onPrompt(late, bamboo.HookOutput{Input: []byte(`{"prompt": "the rewrite"}`)})
			must(t, join(t, client.option(), bamboo.WithTools(echoTool()), hook))
			if !client.heard("the rewrite") || client.heard(late) {
				t.Errorf("the client got %q", client.texts)
			}
		})
	}
}

func TestAGuardInsideAnAgentToolBlocksItsCaller(t *testing.T) {
	const reason = "no echoes here"
	guardrailAt := func(guarded string) bamboo.Option {
		return bamboo.WithGuardrail(func(tool, stage, text string) (string, error) {
			if tool == "echo" && stage == guarded {
				return "", errors.New(reason)
			}
			return text, nil
		})
	}
	haltAt := func(event string) bamboo.Option {
		return bamboo.WithHook(event, func(_ context.Context, in *bamboo.HookInput) (bamboo.HookOutput, error) {
			if in.Agent == "helper" {
				return bamboo.HookOutput{Decision: bamboo.Halt, Reason: reason}, nil
			}
			return bamboo.HookOutput{}, nil
		})
	}
	guards := map[string]bamboo.Option{
		"input guardrail":  guardrailAt("input"),
		"output guardrail": guardrailAt("output"),
		"preToolUse hook":  haltAt("preToolUse"),
		"postToolUse hook": haltAt("postToolUse"),
	}

	// Only the helper has the tool, so the guard fires there, whichever of the two it was given to.
	check := func(t *testing.T, ofCaller, ofHelper []bamboo.Option) {
		helper := bamboo.AgentTool("helper", "Echoes.", append(ofHelper, bamboo.WithTools(echoTool()))...)
		agent := newAgent(t, append(ofCaller, model, bamboo.WithTools(helper))...)
		result, err := agent.Run(t.Context(), `helper {"prompt": "echo {\"text\": \"hi\"}"}`)
		wantStatus(t, err, "blocked")
		if !strings.Contains(result.Message, reason) || result.Iterations != 1 {
			t.Errorf("the caller ended after %d steps with %q", result.Iterations, result.Message)
		}
	}
	for name, guard := range guards {
		t.Run(name+" of the caller", func(t *testing.T) { check(t, []bamboo.Option{guard}, nil) })
		t.Run(name+" of the helper", func(t *testing.T) { check(t, nil, []bamboo.Option{guard}) })
	}
}

func TestGivingUpIsAnError(t *testing.T) {
	const prompt = `give_up {"reason": "no such ticket"}`
	agent := newAgent(t, model)
	result, err := agent.Run(t.Context(), prompt)
	wantStatus(t, err, "failed")
	if result.Text != "no such ticket" || result.ExitCode != 5 {
		t.Errorf("the turn ended with %q and exit code %d", result.Text, result.ExitCode)
	}
	wantStatus(t, stepToEnd(t.Context(), agent, prompt), "failed")
}

// judgingParrot is a parrot that, as a judge, finds a goal met if it is told of a ripe banana.
type judgingParrot struct{}

func (judgingParrot) Stream(
	ctx context.Context, request *bamboo.Request, emit func(bamboo.Delta),
) (*bamboo.Reply, error) {
	if !strings.HasPrefix(request.System, "You are a judge.") {
		return parrot{}.Stream(ctx, request, emit)
	}
	verdict := fmt.Sprintf(`{"met": %t, "reason": "I looked."}`, strings.Contains(request.Messages[0].Text(), "ripe"))
	return &bamboo.Reply{Message: &bamboo.Message{Parts: []bamboo.Part{{Text: verdict}}}}, nil
}

func TestAGoalIsJudgedByTheProgramsOwnModel(t *testing.T) {
	agent := newAgent(t, bamboo.WithClient("parrot", 100_000, judgingParrot{}), bamboo.WithGoal("It can be eaten"))
	wantStatus(t, stepToEnd(t.Context(), agent, "a green banana"), "blocked")

	result, err := agent.Run(t.Context(), "a ripe banana")
	must(t, err)
	if want := (bamboo.Goal{Met: true, Reason: "I looked."}); *result.Goal != want {
		t.Errorf("the verdict is %+v", *result.Goal)
	}
}

func TestARequiredSourceIsTriedAtEachTurn(t *testing.T) {
	runbooks := t.TempDir()
	agent := newAgent(t, model, bamboo.Set("knowledge.sources", runbooks), bamboo.Set("knowledge.required", "true"))
	_, err := agent.Run(t.Context(), "Hello")
	must(t, err)

	must(t, os.Remove(runbooks))
	result, err := agent.Run(t.Context(), "Hello")
	wantStatus(t, err, "error")
	if result.Error.Kind != "dependency" || result.Iterations != 0 {
		t.Errorf("the turn ended with %+v after %d steps", result.Error, result.Iterations)
	}
}

func TestAProgramKeepsItsOwnToolNamedGiveUp(t *testing.T) {
	own := bamboo.NewTool("give_up", "", func(context.Context, struct{}) (string, error) { return "mine", nil })
	result, err := newAgent(t, model, bamboo.WithTools(own)).Run(t.Context(), "give_up {}")
	must(t, err)
	if output := result.ToolCalls[0].Output; output != "mine" {
		t.Errorf("the call gave %q", output)
	}
}

func TestADraftThatIsSentBackIsNeverStreamed(t *testing.T) {
	const draft = "a draft"
	var judged []string
	decide := bamboo.WithHook("decide", func(_ context.Context, in *bamboo.HookInput) (bamboo.HookOutput, error) {
		judged = append(judged, *in.Text)
		if *in.Text == draft {
			return bamboo.HookOutput{Decision: bamboo.Block, Reason: "try again"}, nil
		}
		return bamboo.HookOutput{}, nil
	})
	client := &recordingParrot{}
	events := make(chan bamboo.Event, 100)
	result, err := newAgent(t, client.option(), decide, bamboo.WithEvents(events)).Run(t.Context(), draft)
	must(t, err)
	close(events)

	var streamed []string
	for event := range events {
		if delta, ok := event.Body.(bamboo.TextDelta); ok {
			streamed = append(streamed, delta.Text)
		}
	}
	if !slices.Equal(judged, []string{draft, result.Text}) {
		t.Errorf("the hook judged %q, and the answer is %q", judged, result.Text)
	}
	if !slices.Equal(streamed, []string{result.Text}) {
		t.Errorf("%q was streamed, and the answer is %q", streamed, result.Text)
	}
}

// newAgent returns an agent in an empty workspace, which is closed when the test ends.
func newAgent(t *testing.T, options ...bamboo.Option) *bamboo.Agent {
	t.Helper()
	agent, err := bamboo.New(t.Context(), append(options, bamboo.WithWorkspace(t.TempDir()))...)
	must(t, err)
	t.Cleanup(agent.Close)
	return agent
}

// stepToEnd gives Step the prompt, and goes on until the turn has ended.
func stepToEnd(ctx context.Context, agent *bamboo.Agent, prompt string) error {
	result, err := agent.Step(ctx, prompt)
	for result == nil {
		result, err = agent.Step(ctx, "")
	}
	return err
}

func wantStatus(t *testing.T, err error, status string) {
	t.Helper()
	failure, ok := errors.AsType[*bamboo.Error](err)
	if !ok || failure.Status != status {
		t.Errorf("want the status %s, got %#v", status, err)
	}
}

// inputOf gives an agent an input on which one prompt is waiting.
func inputOf(prompt string) bamboo.Option {
	prompts := make(chan string, 1)
	prompts <- prompt
	return bamboo.WithInput(prompts)
}

// onPrompt is a preRun hook that gives the output for one prompt, and lets all others pass.
func onPrompt(prompt string, output bamboo.HookOutput) bamboo.Option {
	return bamboo.WithHook("preRun", func(_ context.Context, in *bamboo.HookInput) (bamboo.HookOutput, error) {
		if in.Prompt == prompt {
			return output, nil
		}
		return bamboo.HookOutput{}, nil
	})
}

func waitTool() bamboo.Tool {
	return bamboo.NewTool("wait", "Waits to be cancelled.", func(ctx context.Context, _ struct{}) (string, error) {
		<-ctx.Done()
		return "", ctx.Err()
	})
}

func echoTool() bamboo.Tool {
	type args struct {
		Text string `json:"text,omitempty"`
	}
	return bamboo.NewTool("echo", "Says the text back.", func(_ context.Context, given args) (string, error) {
		return "echo: " + given.Text, nil
	})
}

// recordingParrot is a parrot that streams its replies, and keeps the text of every message that it is sent.
type recordingParrot struct{ texts []string }

func (p *recordingParrot) Stream(
	ctx context.Context, request *bamboo.Request, emit func(bamboo.Delta),
) (*bamboo.Reply, error) {
	for _, message := range request.Messages {
		p.texts = append(p.texts, message.Text())
	}
	reply, err := parrot{}.Stream(ctx, request, emit)
	if err != nil {
		return nil, err
	}
	for word := range strings.SplitAfterSeq(reply.Message.Text(), " ") {
		emit(bamboo.Delta{Text: word})
	}
	return reply, nil
}

func (p *recordingParrot) option() bamboo.Option { return bamboo.WithClient("parrot", 100_000, p) }

func (p *recordingParrot) heard(phrase string) bool {
	return slices.ContainsFunc(p.texts, func(text string) bool { return strings.Contains(text, phrase) })
}
