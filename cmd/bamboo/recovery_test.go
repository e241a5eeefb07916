//go:build unix

package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// failure is an error with a status and a message.
func failure(status int, message string) modeltest.Turn {
	body, _ := json.Marshal(map[string]map[string]string{"error": {"message": message}})
	return modeltest.Turn{Status: status, Body: string(body)}
}

type requestTest func(*modeltest.Request) bool

// servePicky points later commands at a server that answers with the refusal whenever it dislikes a request, and
// otherwise with the next turn. It returns a count of the refusals, to be read once a command has ended.
func (r *rig) servePicky(dislikes requestTest, refusal modeltest.Turn, turns ...modeltest.Turn) func() int {
	var refused atomic.Int32
	r.script = &modeltest.Script{Turns: turns}
	r.serve(func(request *modeltest.Request) (modeltest.Turn, error) {
		if dislikes(request) {
			refused.Add(1)
			return refusal, nil
		}
		return r.script.Next(request)
	})
	return func() int { return int(refused.Load()) }
}

// speak makes later commands use a model of the protocol, on the rig's present server.
func (r *rig) speak(protocol modeltest.Protocol) {
	r.env = append(r.env, "BAMBOO_MODEL="+models[protocol])
	if protocol == modeltest.Chat {
		r.env = append(r.env, "BAMBOO_BASE_URL="+r.server.URL+"/v1")
	}
}

func hasField(path string) requestTest {
	return func(request *modeltest.Request) bool { return gjson.GetBytes(request.Body, path).Exists() }
}

func matches(pattern string) requestTest {
	return func(request *modeltest.Request) bool { return regexp.MustCompile(pattern).Match(request.Body) }
}

func TestARefusedPartOfARequestIsAdaptedOnce(t *testing.T) {
	tests := []struct {
		protocol modeltest.Protocol
		flags    []string
		dislikes requestTest
		message  string
		warning  string
	}{
		{
			protocol: modeltest.Responses,
			dislikes: hasField("reasoning.summary"),
			message:  "Your organization must be verified to generate reasoning summaries.",
			warning:  "refuses reasoning.summary",
		},
		{
			protocol: modeltest.Responses,
			flags:    []string{"--temperature", "0"},
			dislikes: hasField("temperature"),
			message:  "Unsupported parameter: 'temperature' is not supported with this model.",
			warning:  "refuses temperature",
		},
		{
			protocol: modeltest.Responses,
			dislikes: hasField("include"),
			message:  "Encrypted content is not supported with this model.",
			warning:  "refuses include",
		},
		{
			protocol: modeltest.Responses,
			dislikes: matches(`"role":"developer"`),
			message:  "Unexpected message role.",
			warning:  "sent as system",
		},
		{
			protocol: modeltest.Messages,
			dislikes: matches("cache_control"),
			message:  "system.0.cache_control: Extra inputs are not permitted",
			warning:  "refuses hints for its cache",
		},
		{
			protocol: modeltest.Messages,
			dislikes: hasField("thinking"),
			message:  "thinking: Input tag 'adaptive' does not match any of the expected tags",
			warning:  "refuses thinking,",
		},
		{
			protocol: modeltest.Messages,
			dislikes: matches(`"max_tokens":32000`),
			message:  "max_tokens: 32000 > 8,192, which is the most for claude-2025-01",
			warning:  "only 8192 tokens",
		},
		{
			protocol: modeltest.Messages,
			dislikes: matches(`"name":"file_write"`),
			message:  "tools.1.custom.input_schema: JSON schema is invalid",
			warning:  "refuses the schema of file_write",
		},
		{
			protocol: modeltest.Chat,
			dislikes: matches(`"name":"code_exec"`),
			message:  "Invalid schema for function 'code_exec': no",
			warning:  "refuses the schema of code_exec",
		},
		{
			protocol: modeltest.Chat,
			dislikes: hasField("max_tokens"),
			message:  "Use max_completion_tokens, not max_tokens, with gpt-5-2025-08-07",
			warning:  "its other name",
		},
		{
			protocol: modeltest.Chat,
			dislikes: hasField("stream_options"),
			message:  "unknown field stream_options",
			warning:  "refuses stream_options",
		},
		{
			protocol: modeltest.Chat,
			flags:    []string{"--thinking", "high"},
			dislikes: hasField("reasoning_effort"),
			message:  `"small" does not support thinking`,
			warning:  "refuses reasoning_effort",
		},
		{
			protocol: modeltest.Chat,
			dislikes: matches("reasoning_content"),
			message:  "messages.2.reasoning_content: property is unsupported",
			warning:  "its own earlier reasoning",
		},
	}
	for _, test := range tests {
		t.Run(test.warning, func(t *testing.T) {
			t.Parallel()
			thoughtful := shell("true")
			thoughtful.Thinking = "Hm."
			r := newRig(t)
			refusals := r.servePicky(test.dislikes, failure(400, test.message),
				thoughtful, shell("echo"), modeltest.Turn{Text: "Done."})
			r.speak(test.protocol)

			out := r.expect(0, append([]string{"run", "--max-retries", "0", "go"}, test.flags...)...)
			if refusals() != 1 || strings.Count(out, test.warning) != 1 {
				t.Errorf("%d refusals, want one, and one warning, in %s", refusals(), out)
			}
		})
	}
}

func TestTheRowsOfABatchShareWhatTheyLearn(t *testing.T) {
	done := modeltest.Turn{Text: "Done."}
	r := newRig(t)
	refusals := r.servePicky(hasField("temperature"), failure(400, "no temperature"), done, done, done)
	r.write("rows.jsonl", `{"prompt":"a"}`+"\n"+`{"prompt":"b"}`+"\n"+`{"prompt":"c"}`)

	r.expect(0, "batch", "rows.jsonl", "--jobs", "1", "--temperature", "0")
	if refusals() != 1 {
		t.Errorf("the server refused %d requests, want 1", refusals())
	}
}

func TestAWorkaroundThatDoesNotHelpIsNotAnnounced(t *testing.T) {
	r := newRig(t, failure(400, "bad temperature"), failure(400, "bad temperature"))
	out := r.expect(1, "run", "--temperature", "0", "go")
	includes(t, out, "HTTP 400: bad temperature")
	excludes(t, out, "left out")
}

func TestAUsersTurnAfterAResult(t *testing.T) {
	followsResult := func(request *modeltest.Request) bool {
		roles := gjson.GetBytes(request.Body, "messages.#.role").Raw
		return strings.Contains(roles, `"tool","user"`)
	}
	look := modeltest.Turn{Calls: []modeltest.Call{{Name: "file_read", Args: `{"file_path":"a.png"}`}}}
	r := newRig(t)
	refusals := r.servePicky(followsResult, failure(400, "Unexpected role 'user' after role 'tool'"),
		look, shell("true"), modeltest.Turn{}, modeltest.Turn{Text: "Done."})
	r.speak(modeltest.Chat)
	r.write("a.png", blankImage(t, 10))

	r.expect(0, "run", "go")
	includes(t, r.lastRequest(), "image: ", "arrived empty")
	if refusals() != 1 {
		t.Errorf("the server refused %d requests, want 1", refusals())
	}
}

func blankImage(t *testing.T, side int) string {
	var file bytes.Buffer
	must(t, png.Encode(&file, image.NewGray(image.Rect(0, 0, side, side))))
	return file.String()
}

func TestNoImageEndsASession(t *testing.T) {
	overImages := func(limit int) requestTest {
		return func(request *modeltest.Request) bool { return len(request.Texts("image")) > limit }
	}
	tests := map[string]struct {
		dislikes   requestTest
		refusal    modeltest.Turn
		wantImages int
	}{
		"a format":               {dislikes: matches("image/png"), refusal: failure(500, "Bad image."), wantImages: 2},
		"too many bytes":         {dislikes: overImages(1), refusal: failure(413, ""), wantImages: 1},
		"unknown words":          {dislikes: overImages(0), refusal: failure(400, "No.")},
		"a crash":                {dislikes: overImages(0), refusal: failure(500, "The runner has stopped.")},
		"a window that is small": {dislikes: overImages(0), refusal: failure(400, "prompt is too long")},
	}
	for name, test := range tests {
		for _, protocol := range modeltest.Protocols {
			t.Run(name+"/"+string(protocol), func(t *testing.T) {
				t.Parallel()
				r := newRig(t)
				r.servePicky(test.dislikes, test.refusal, modeltest.Turn{Text: "One."}, modeltest.Turn{Text: "Two."})
				r.speak(protocol)
				r.write("a.png", blankImage(t, 10))
				r.write("b.png", blankImage(t, 20))

				out := r.expect(0, "run", "--max-retries", "0", "--attach", "a.png", "--attach", "b.png", "look")
				includes(t, out, "warning: ")
				if got := len(r.script.Requests()[0].Texts("image")); got != test.wantImages {
					t.Errorf("the model got %d images, want %d", got, test.wantImages)
				}
				r.expect(0, "run", "--max-retries", "0", "-c", "again")
			})
		}
	}
}

func TestAnOverflowInUnknownWords(t *testing.T) {
	const limit = 20_000
	tooLarge := func(request *modeltest.Request) bool { return len(request.Body) > limit }
	done := modeltest.Turn{Text: "Done."}

	for _, protocol := range modeltest.Protocols {
		t.Run("a result/"+string(protocol), func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			refusals := r.servePicky(tooLarge, failure(400, "Zu lang."), shell("seq 5000"), done, done)
			r.speak(protocol)

			includes(t, r.expect(0, "run", "count"), "took a smaller one")
			before := refusals()
			r.expect(0, "run", "-c", "again")
			includes(t, r.lastRequest(), "user: count", "5000", "user: again")
			if refusals() != before {
				t.Error("the smaller history was not kept")
			}
		})
	}

	for _, message := range []string{"Zu lang.", "prompt is too long"} {
		t.Run("the user's own request/"+message, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.servePicky(tooLarge, failure(400, message), done)

			r.expect(1, "run", strings.Repeat("word ", limit/5))
			r.expect(0, "run", "-c", "never mind")
			includes(t, r.lastRequest(), "removed to save space", "user: never mind")
		})
	}
}

func TestARefusalForAnotherReasonLosesNothing(t *testing.T) {
	var broken atomic.Bool
	r := newRig(t)
	isBroken := func(*modeltest.Request) bool { return broken.Load() }
	done := modeltest.Turn{Text: "Done."}
	r.servePicky(isBroken, failure(400, "No."), shell("seq 5000"), done, done)
	r.expect(0, "run", "count")

	broken.Store(true)
	includes(t, r.expect(1, "run", "-c", "again"), "HTTP 400: No.")
	broken.Store(false)
	r.expect(0, "run", "-c", "once more")
	includes(t, r.lastRequest(), "\n2500\n")
}

func TestASafetyBlockOfASmallerRequestLosesNothing(t *testing.T) {
	r := newRig(t, shell("seq 5000"), failure(400, "No."), failure(400, "Violated guardrail policy"),
		modeltest.Turn{Text: "Done."})
	r.expect(4, "run", "count")
	r.expect(0, "run", "-c", "again")
	includes(t, r.lastRequest(), "\n2500\n")
}

func TestReasoningThatIsRefusedInUnknownWords(t *testing.T) {
	thoughtful := shell("true")
	thoughtful.Thinking = "Hm."
	r := newRig(t)
	r.servePicky(matches(`"signature"`), failure(400, "No."), thoughtful, modeltest.Turn{Text: "Done."})
	r.expect(0, "run", "go")
}

// inStream is an error that comes after a status of 200, in a form that every protocol reads.
func inStream(code, message string) modeltest.Turn {
	const event = "event: error\ndata: {\"type\":\"error\",\"error\":{\"code\":%q,\"message\":%q}}\n\n"
	return modeltest.Turn{Body: fmt.Sprintf(event, code, message)}
}

func TestWhatGoesToTheFallback(t *testing.T) {
	for _, protocol := range modeltest.Protocols {
		t.Run(string(protocol), func(t *testing.T) {
			t.Parallel()
			r := newRig(t,
				inStream("misalignment_policy_violation", "Blocked."),
				failure(400, "Your credit balance is too low"),
				modeltest.Turn{Text: "Done."},
				failure(429, "The input or output tokens must be reduced."),
				modeltest.Turn{Text: "Done."})
			r.speak(protocol)
			args := []string{"run", "--fallback-model", "anthropic/claude-haiku-5-5", "go"}

			includes(t, r.expect(4, args...), "refused the request. Blocked.")
			includes(t, r.expect(0, args...), "takes over")
			includes(t, r.lastRequest(), "model: claude-haiku-5-5")
			includes(t, r.expect(0, args...), "takes over")
		})
	}
}

func TestWaitsThatAServerAsksFor(t *testing.T) {
	limited := inStream("rate_limit_exceeded", "Please try again in 21ms.")
	spent := modeltest.Turn{Status: 429, Body: `{"error":{"type":"usage_limit_reached","resets_in_seconds":0.03}}`}
	r := newRig(t, limited, spent, modeltest.Turn{Text: "Done."}, limited)

	includes(t, r.expect(0, "run", "-o", "stream-json", "go"), `"delay_ms":21,`, `"delay_ms":30,`)
	includes(t, r.expect(1, "run", "--max-retry-wait", "20ms", "go"), "longer than --max-retry-wait")
}

func TestALongQuotaIsSatOutOnRequest(t *testing.T) {
	r := newRig(t, modeltest.Turn{Status: 429, Headers: map[string]string{"retry-after": "7200"}})
	cmd := r.command("run", "-o", "stream-json", "--max-retry-wait", "6h", "go")
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())

	var retry string
	for lines := bufio.NewScanner(stdout); retry == "" && lines.Scan(); {
		if gjson.Get(lines.Text(), "type").Str == "retry" {
			retry = lines.Text()
		}
	}
	must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	includes(t, retry, `"delay_ms":7200000`)
}

func TestAMalformedCallIsAskedForAgain(t *testing.T) {
	viaOpenRouter := `data: {"choices":[{"finish_reason":"error","native_finish_reason":"MALFORMED_FUNCTION_CALL"}]}`
	malformed := modeltest.Turn{Stop: "function_call_filter: MALFORMED_FUNCTION_CALL"}
	r := newRig(t, malformed, modeltest.Turn{Body: viaOpenRouter}, modeltest.Turn{Text: "Done."},
		malformed, malformed, malformed, malformed)
	r.speak(modeltest.Chat)

	r.expect(0, "run", "go")
	includes(t, r.lastRequest(), "had a malformed tool call")
	includes(t, r.expect(1, "run", "go"), "the model made a malformed call")
}

func TestCommentaryIsApartFromTheAnswerAndKept(t *testing.T) {
	const message = `{"type":"message","role":"assistant","phase":%q,"content":[{"type":"output_text","text":%q}]}`
	output := fmt.Sprintf(message+","+message, "commentary", "Let me see.", "final_answer", "Four.")
	reply := modeltest.Turn{Body: `data: {"type":"response.completed","response":{"output":[` + output + `]}}`}
	r := newRig(t, reply, modeltest.Turn{Text: "Done."})
	r.speak(modeltest.Responses)

	out, err := r.command("run", "go").Output()
	must(t, err)
	if string(out) != "Four.\n" {
		t.Errorf("the answer is %q", out)
	}

	// Another model gets the neutral form, which is also all that a compaction leaves.
	r.expect(0, "run", "-c", "-m", "openai/gpt-6-luna", "again")
	phases := gjson.GetBytes(r.script.Requests()[1].Body, "input.#.phase").Raw
	if phases != `["commentary","final_answer"]` {
		t.Errorf("the phases sent are %s", phases)
	}
}

func TestAReportedCostIsUsed(t *testing.T) {
	reply := func(usage string) modeltest.Turn {
		return modeltest.Turn{Body: `data: {"choices":[{"delta":{"content":"a"},"finish_reason":"stop"}]` + usage + `}`}
	}
	r := newRig(t,
		reply(`,"usage":{"prompt_tokens":9,"cost":0.25}`),
		reply(`,"usage":{"cost":0.25,"is_byok":true,"cost_details":{"upstream_inference_cost":0.5}}`),
		reply(""),
		reply(`,"usage":{"prompt_tokens":1000,"cost":0.25}`))
	r.env = append(r.env, "OPENROUTER_API_KEY=openrouter-test-key", "BAMBOO_MAX_COST=1")
	args := []string{"run", "-m", "openrouter/a/b", "--base-url", r.server.URL + "/v1", "-o", "json", "go"}

	includes(t, r.expect(0, args...), `"cost_usd":0.25`)
	includes(t, r.expect(0, args...), `"cost_usd":0.75`)
	includes(t, r.expect(3, args...), "did not say what its reply cost")

	r.write("p.yaml", "models: {openrouter/a/b: {price: {input: 100, output: 0}}}")
	includes(t, r.expect(0, append(args, "--profile", "p.yaml")...), `"cost_usd":0.1`)
}
