//go:build unix

package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/bamboo/bamboo/internal/modeltest"
	"github.com/bamboo/bamboo/internal/tracetest"
)

const (
	outerTrace  = "0af7651916cd43dd8448eb211c80319c"
	outerSpan   = "b7ad6b7169203331"
	outerParent = "00-" + outerTrace + "-" + outerSpan + "-01"

	captureContent = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true"
	// chatSpan is the name of the span of a request, once the rig has a collector.
	chatSpan = "chat claude-sonnet-5-6"
)

// collect points later commands at a new collector, and gives them the variables.
func (r *rig) collect(variables ...string) *tracetest.Collector {
	collector := tracetest.Start(r.t)
	r.env = append(r.env, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL, "BAMBOO_MODEL=anthropic/claude-sonnet-5-6")
	r.env = append(r.env, variables...)
	return collector
}

// hasAttributes checks attributes that are written as KEY=VALUE.
func hasAttributes(t *testing.T, span tracetest.Span, wants ...string) {
	t.Helper()
	for _, want := range wants {
		key, value, _ := strings.Cut(want, "=")
		if got := span.Get(key); got != value {
			t.Errorf("%s has %s=%s, want %s", span.Name(), key, got, value)
		}
	}
}

func isSpan(t *testing.T, traceparent string, span tracetest.Span) {
	t.Helper()
	if traceparent != span.TraceParent() {
		t.Errorf("got the parent %q, want %s, which is %q", traceparent, span.Name(), span.TraceParent())
	}
}

func joinsOuterSpan(t *testing.T, span tracetest.Span) {
	t.Helper()
	if span.TraceID().String() != outerTrace || span.ParentSpanID().String() != outerSpan {
		t.Errorf("%s is under %s in the trace %s", span.Name(), span.ParentSpanID(), span.TraceID())
	}
}

func together(replies ...modeltest.Turn) modeltest.Turn {
	var all modeltest.Turn
	for _, reply := range replies {
		all.Calls = append(all.Calls, reply.Calls...)
	}
	return all
}

func TestTracesOfARun(t *testing.T) {
	for _, protocol := range []string{"http/protobuf", "http/json"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			calls := together(
				shell(`echo "$TRACEPARENT" >first; echo "$TRACESTATE" >state`),
				shell(`echo "$TRACEPARENT" >second; echo private-output; exit 3`),
				shell("curl private-host"),
				turnCalling("private_invention", "{}"))
			calls.Input = 1000
			calls.Cached = 600
			calls.Output = 7
			r := newRig(t, calls, modeltest.Turn{Text: "private-answer"})
			c := r.collect("OTEL_EXPORTER_OTLP_PROTOCOL="+protocol, "TRACEPARENT="+outerParent, "TRACESTATE=vendor=1")

			out := r.expect(0, "run", "--otel", "-o", "json", "private-prompt", "--deny", "shell(curl *)",
				"--temperature", "0.5",
				"--verify", `echo "$TRACEPARENT" >verified`,
				"--hook", `preToolUse=echo "$TRACEPARENT" >>hooked`,
				"--hook", `postRun=echo "$TRACEPARENT" >ended`)

			c.ExpectTree(
				"invoke_agent coder",
				"  "+chatSpan,
				"  execute_tool shell",
				"  execute_tool shell !tool_error",
				"  execute_tool shell !denied",
				"  execute_tool unknown !invalid_call",
				"  "+chatSpan,
				"  verify")
			excludes(t, c.Sent(), "private", "gen_ai.input", "gen_ai.output", "gen_ai.system", r.dir)

			run := c.Named("invoke_agent coder")[0]
			joinsOuterSpan(t, run)
			session := "gen_ai.conversation.id=" + gjson.Get(out, "session").Str
			hasAttributes(t, run, session, "gen_ai.operation.name=invoke_agent", "gen_ai.agent.name=coder",
				"gen_ai.provider.name=anthropic", "bamboo.status=ok",
				"gen_ai.usage.output_tokens="+gjson.Get(out, "usage.output_tokens").Raw,
				"bamboo.cost_usd="+gjson.Get(out, "cost_usd").Raw)
			if run.TraceState().AsRaw() != "vendor=1" || r.await("state") != "vendor=1" {
				t.Error("the trace's state was lost")
			}

			chat := c.Named(chatSpan)[0]
			hasAttributes(t, chat, session, "gen_ai.operation.name=chat", "gen_ai.request.model=claude-sonnet-5-6",
				"gen_ai.usage.input_tokens=1000", "gen_ai.usage.cache_read.input_tokens=600",
				"gen_ai.usage.output_tokens=7", `gen_ai.response.finish_reasons=["tool_call"]`,
				"gen_ai.request.temperature=0.5", "server.address=127.0.0.1")
			if chat.Kind() != ptrace.SpanKindClient || run.Kind() != ptrace.SpanKindInternal {
				t.Errorf("the kinds are %s and %s", chat.Kind(), run.Kind())
			}
			if chat.EndTimestamp() <= chat.StartTimestamp() || chat.EndTimestamp() > run.EndTimestamp() {
				t.Errorf("the request lasts from %s to %s", chat.StartTimestamp(), chat.EndTimestamp())
			}

			commands := c.Named("execute_tool shell")
			hasAttributes(t, commands[0], session, "gen_ai.tool.name=shell",
				"gen_ai.tool.call.id="+gjson.Get(out, "tool_calls.0.id").Str)
			isSpan(t, r.await("first"), commands[0])
			isSpan(t, r.await("second"), commands[1])
			isSpan(t, strings.Fields(r.await("hooked"))[1], commands[1])
			isSpan(t, r.await("verified"), c.Named("verify")[0])
			isSpan(t, r.await("ended"), run)
			isSpan(t, r.script.Requests()[0].Header.Get("Traceparent"), chat)
		})
	}
}

func TestTracesNameTheReplyInEveryProtocol(t *testing.T) {
	for protocol, model := range models {
		t.Run(string(protocol), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, finalAnswer)
			c := r.collect()
			args := []string{"run", "--otel", "-m", model, "go"}
			if protocol == modeltest.Chat {
				args = append(args, "--base-url", r.server.URL+"/v1")
			}
			r.expect(0, args...)

			_, id, _ := strings.Cut(model, "/")
			chat := c.Named("chat " + id)[0]
			hasAttributes(t, chat, "gen_ai.response.model="+id, `gen_ai.response.finish_reasons=["stop"]`)
			if chat.Get("gen_ai.response.id") == "" || chat.Get("gen_ai.response.time_to_first_chunk") == "" {
				t.Errorf("the attributes are %v", chat.Attributes().AsRaw())
			}
		})
	}
}

func TestTracesOfRetriesAndFailures(t *testing.T) {
	t.Parallel()
	busy := modeltest.Turn{Status: 503, Headers: map[string]string{"Retry-After-Ms": "1"}}
	refusal := modeltest.Turn{Status: 400, Body: `{"error": {"message": "private-complaint"}}`}
	r := newRig(t, busy, busy, refusal)
	c := r.collect()
	r.expect(1, "run", "--otel", "--max-retries", "1", "--fallback-model", "anthropic/claude-haiku-4-5", "go")
	r.env = append(r.env, "ANTHROPIC_API_KEY=", "ANTHROPIC_BASE_URL=")
	r.expect(2, "run", "--otel", "go")

	c.ExpectTree(
		"invoke_agent coder !provider",
		"  "+chatSpan+" !503",
		"  "+chatSpan+" !503",
		"  chat claude-haiku-4-5 !400",
		"invoke_agent coder !usage")
	hasAttributes(t, c.Named(chatSpan)[1], "bamboo.request.attempt=2")
	excludes(t, c.Sent(), "private")
}

func TestTracesOfSeveralAgents(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.write("team.yaml", `
telemetry: true
agents: {left: {description: L}, right: {description: R}, closer: {system_prompt: Close.}}
handoffs: [closer]`)
	r.serve(func(request *modeltest.Request) (modeltest.Turn, error) {
		switch {
		case isFromJudge(request):
			return goalMet, nil
		case request.Texts("user")[0] == "help", strings.HasPrefix(request.System, "Close."):
			return finalAnswer, nil
		case len(request.Texts("result")) > 0:
			return turnCalling("handoff", `{"agent": "closer"}`), nil
		}
		return together(
			turnCalling("agent", `{"agent": "left", "prompt": "help"}`),
			turnCalling("agent", `{"agent": "right", "prompt": "help"}`)), nil
	})
	c := r.collect()
	r.expect(0, "run", "--profile", "team.yaml", "--judge", "go")
	r.expect(0, "run", "--profile", "team.yaml", "--otel=false", "go")

	c.ExpectTree(
		"invoke_agent team",
		"  "+chatSpan,
		"  execute_tool agent",
		"    invoke_agent left",
		"      "+chatSpan,
		"  execute_tool agent",
		"    invoke_agent right",
		"      "+chatSpan,
		"  "+chatSpan,
		"  execute_tool handoff",
		"  invoke_agent closer",
		"    "+chatSpan,
		"  invoke_agent judge",
		"    "+chatSpan)
}

func TestTracesOfAPausedRun(t *testing.T) {
	for _, protocol := range []string{"http/protobuf", "http/json"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, shell("echo shipped"), finalAnswer)
			c := r.collect("OTEL_EXPORTER_OTLP_PROTOCOL=" + protocol)
			r.expect(6, append([]string{"run", "--otel", "go"}, pausing...)...)
			r.expect(0, "approvals", "allow", r.waitingApproval())

			c.ExpectTree(
				"invoke_agent coder",
				"  "+chatSpan,
				"  execute_tool shell",
				"invoke_agent coder",
				"  execute_tool shell",
				"  "+chatSpan)
			runs := c.Named("invoke_agent coder")
			hasAttributes(t, runs[0], "bamboo.status=paused")
			links := runs[1].Links()
			if links.Len() != 1 || links.At(0).SpanID() != runs[0].SpanID() {
				t.Error("the rest of the turn has no link to its start")
			}
		})
	}
}

func TestTracesOfAFlow(t *testing.T) {
	t.Parallel()
	r := newRig(t, finalAnswer)
	r.write("ship.yaml", `
steps:
  - {id: build, run: 'echo "$TRACEPARENT" >built'}
  - {id: each, needs: [build], for_each: [private-a, private-b], run: 'echo "$TRACEPARENT" >{{.item}}'}
  - {id: write, needs: [each], prompt: private-prompt}
  - {id: break, needs: [write], run: "echo private-output; exit 7", retries: 1, retry_delay: 1ms}
  - {id: never, needs: [break], run: "true"}
  - {id: tidy, needs: [break], when: always, run: "true"}`)
	c := r.collect("TRACEPARENT=" + outerParent)
	r.expect(1, "flow", "run", "ship.yaml", "--otel")

	c.ExpectTree(
		"invoke_workflow ship.yaml !error",
		"  run_step build",
		"  run_step each",
		"    run_item each",
		"    run_item each",
		"  run_step write",
		"    invoke_agent write",
		"      "+chatSpan,
		"  run_step break !exit_code",
		"  run_step tidy")
	joinsOuterSpan(t, c.Named("invoke_workflow ship.yaml")[0])
	isSpan(t, r.await("built"), c.Named("run_step build")[0])
	for _, item := range c.Named("run_item each") {
		files := map[string]string{"0": "private-a", "1": "private-b"}
		isSpan(t, r.await(files[item.Get("bamboo.item.index")]), item)
	}
	hasAttributes(t, c.Named("run_step break")[0], "process.exit.code=7", "bamboo.retries=1")
	excludes(t, c.Sent(), "private")
}

func TestTracesOfABatch(t *testing.T) {
	t.Parallel()
	r := newRig(t, finalAnswer, modeltest.Turn{Status: 400})
	r.write("rows.csv", "id,prompt\nprivate-a,one\nprivate-b,two\n")
	c := r.collect()
	r.expect(1, resumableBatch("--otel")...)

	c.ExpectTree(
		"invoke_workflow rows.csv !error",
		"  run_row",
		"    invoke_agent chat",
		"      "+chatSpan,
		"  run_row !provider",
		"    invoke_agent chat !provider",
		"      "+chatSpan+" !400")
	hasAttributes(t, c.Named("run_row")[1], "bamboo.row.line=3")
	excludes(t, c.Sent(), "private")
}

func TestTracesOfEachFrontEnd(t *testing.T) {
	meta := jsonObject{"traceparent": outerParent}
	frontEnds := map[string]func(*testing.T, *rig, *tracetest.Collector){
		"two-way JSON": func(t *testing.T, r *rig, _ *tracetest.Collector) {
			cmd := r.command("run", "--otel", "--input", "stream-json", "go")
			must(t, cmd.Run())
		},
		"REPL": func(_ *testing.T, r *rig, _ *tracetest.Collector) {
			term := r.repl("--otel")
			term.finishes("go\r", "Done")
			term.leave()
		},
		"cron": func(_ *testing.T, r *rig, _ *tracetest.Collector) {
			r.expect(0, "cron", "add", "--name", "tick", "--every", "1h", "--otel", "go")
			r.expect(0, "cron", "run", "tick")
		},
		"ACP": func(t *testing.T, r *rig, c *tracetest.Collector) {
			e := r.editor("--otel")
			e.newSession()
			prompt := []jsonObject{{"type": "text", "text": "go"}}
			e.request("session/prompt", jsonObject{"sessionId": e.session, "prompt": prompt, "_meta": meta})
			e.hangUp()
			joinsOuterSpan(t, c.Named("invoke_agent coder")[0])
		},
		"MCP": func(t *testing.T, r *rig, c *tracetest.Collector) {
			cmd := r.command("mcp", "serve", "--otel")
			stdin, err := cmd.StdinPipe()
			must(t, err)
			must(t, cmd.Start())
			hello := jsonObject{"protocolVersion": "2025-06-18", "clientInfo": jsonObject{"name": "test"}}
			task := jsonObject{"name": "run", "arguments": jsonObject{"prompt": "go"}, "_meta": meta}
			client := json.NewEncoder(stdin)
			must(t, client.Encode(jsonObject{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}))
			must(t, client.Encode(jsonObject{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": task}))

			// The spans come while the server still runs.
			must(t, eventually(func() bool { return len(c.Spans()) == 2 }))
			must(t, stdin.Close())
			must(t, cmd.Wait())
			joinsOuterSpan(t, c.Named("invoke_agent coder")[0])
		},
	}
	for name, takeTurn := range frontEnds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, finalAnswer)
			c := r.collect()
			takeTurn(t, r, c)
			c.ExpectTree("invoke_agent coder", "  "+chatSpan)
		})
	}
}

func TestTracesOfACompaction(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.serve(func(request *modeltest.Request) (modeltest.Turn, error) {
		if request.NoTools {
			return modeltest.Turn{Text: "A summary."}, nil
		}
		return modeltest.Turn{Text: strings.Repeat("A long answer. ", 600)}, nil
	})
	c := r.collect()
	r.expect(0, "run", "--context-window", "8000", "go")
	for range 3 {
		r.expect(0, "run", "--context-window", "8000", "--otel", "--continue", "more")
	}

	for _, chat := range c.Named(chatSpan) {
		if chat.Get("bamboo.request.purpose") == "compaction" && !chat.ParentSpanID().IsEmpty() {
			return
		}
	}
	t.Error("no turn has a request for a summary")
}

func TestTracesReachAnMCPServer(t *testing.T) {
	t.Parallel()
	r := newRig(t, turnCalling("mcp__fake__echo", "{}"), finalAnswer)
	r.write("p.yaml", "mcp_servers: {fake: {command: fake-mcp}}")
	c := r.collect()
	r.expect(0, "run", "--otel", "--profile", "p.yaml", "--allow", "mcp__fake", "go")

	sent := gjson.Get(r.await("requests.log"), `..#(method=="tools/call").params._meta.traceparent`)
	isSpan(t, sent.Str, c.Named("execute_tool mcp__fake__echo")[0])
}

func TestTracesHaveContentIfAsked(t *testing.T) {
	for _, protocol := range []string{"http/protobuf", "http/json"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			r := newRig(t,
				shell("echo found-in-env-42"),
				fileWrite("large", strings.Repeat("é", 100_000)),
				modeltest.Turn{Text: "The key is anthropic-test-key"})
			r.write(".env", "DB_PASSWORD=found-in-env-42\n")
			c := r.collect(captureContent, "OTEL_EXPORTER_OTLP_PROTOCOL="+protocol)
			r.expect(0, "run", "--otel", "--system-prompt", "Be brief.", "use anthropic-test-key")

			excludes(t, c.Sent(), "anthropic-test-key", "found-in-env-42")
			hasAttributes(t, c.Named("invoke_agent coder")[0],
				`gen_ai.input.messages=[{"role":"user","parts":[{"type":"text","content":"use [redacted]"}]}]`,
				`gen_ai.output.messages=[{"role":"assistant","parts":[{"type":"text",`+
					`"content":"The key is [redacted]"}],"finish_reason":"stop"}]`)

			command := c.Named("execute_tool shell")[0]
			hasAttributes(t, command, `gen_ai.tool.call.arguments={"command":"echo [redacted]"}`)
			includes(t, command.Get("gen_ai.tool.call.result"), "[redacted]")
			cut := c.Named("execute_tool file_write")[0].Get("gen_ai.tool.call.arguments")
			if len(cut) > 16_100 || !json.Valid([]byte(cut)) {
				t.Errorf("the arguments have %d bytes, or are not JSON", len(cut))
			}

			second := c.Named(chatSpan)[1]
			has(t, second.Get("gen_ai.input.messages"), "#.role", `["user","assistant","tool"]`)
			has(t, second.Get("gen_ai.input.messages"), "#.parts.0.type", `["text","tool_call","tool_call_response"]`)
			includes(t, second.Get("gen_ai.system_instructions"), "Be brief.")
		})
	}
}

func TestTracesHoldNothingThatAGuardrailStops(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("echo card-1234"), shell("echo DROP TABLE"), finalAnswer)
	r.write("p.yaml", `
guardrails:
  - {on: input, match: "card-[0-9]+"}
  - {on: input, match: "DROP TABLE", action: block}`)
	c := r.collect(captureContent)
	r.expect(4, "run", "--otel", "--profile", "p.yaml", "go")
	r.expect(0, "run", "--otel", "--profile", "p.yaml", "--continue", "the history has the blocked call")

	excludes(t, c.Sent(), "card-1234", "DROP TABLE")
	hasAttributes(t, c.Named("execute_tool shell")[0], `gen_ai.tool.call.arguments={"command":"echo [redacted]"}`)
	has(t, c.Named(chatSpan)[0].Get("gen_ai.output.messages"), "0.parts.0.name", `"shell"`)
}

func TestTracesHoldNoBlockedAnswerOfASubAgent(t *testing.T) {
	t.Parallel()
	r := newRig(t, turnCalling("agent", `{"agent": "clerk", "prompt": "look"}`), modeltest.Turn{Text: "card-1234"})
	r.write("p.yaml", `
agents: {clerk: {description: C}}
guardrails: [{tools: [agent], match: "card-[0-9]+", action: block}]`)
	c := r.collect(captureContent)
	r.expect(4, "run", "--otel", "--profile", "p.yaml", "go")

	excludes(t, c.Sent(), "card-1234")
	includes(t, c.Named("invoke_agent clerk")[0].Get("gen_ai.input.messages"), "look")
}

func TestTracesHaveAnAnswerAsTheHooksLeaveIt(t *testing.T) {
	for _, moment := range []string{"postModel", "decide"} {
		t.Run(moment, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, modeltest.Turn{Text: "private-answer"})
			c := r.collect(captureContent)
			r.expect(0, "run", "--otel", "--hook", moment+`=echo '{"updatedOutput": "rewritten"}'`, "go")

			excludes(t, c.Sent(), "private-answer")
			includes(t, c.Named("invoke_agent coder")[0].Get("gen_ai.output.messages"), "rewritten")
		})
	}
}

func TestTracesFollowTheirParent(t *testing.T) {
	const report = `echo "$TRACEPARENT,$TRACESTATE" >seen`

	t.Run("not sampled", func(t *testing.T) {
		t.Parallel()
		r := newRig(t, shell(report), finalAnswer)
		c := r.collect("TRACEPARENT=00-"+outerTrace+"-"+outerSpan+"-00", "TRACESTATE=a=1")
		r.expect(0, "run", "--otel", "go")
		includes(t, r.await("seen"), "00-"+outerTrace+"-", "-00,a=1")
		if sent := c.Sent(); sent != "" {
			t.Errorf("the collector got %q", sent)
		}
	})
	t.Run("malformed", func(t *testing.T) {
		t.Parallel()
		r := newRig(t, shell(report), finalAnswer)
		c := r.collect("TRACEPARENT=00-"+outerTrace+"-nonsense-01", "TRACESTATE=a=1")
		r.expect(0, "run", "--otel", "go")
		isSpan(t, strings.TrimSuffix(r.await("seen"), ","), c.Named("execute_tool shell")[0])
		if run := c.Named("invoke_agent coder")[0]; !run.ParentSpanID().IsEmpty() {
			t.Errorf("the run is under %s", run.ParentSpanID())
		}
	})
}

func TestTracesStayOff(t *testing.T) {
	cases := map[string][]string{
		"in a project that is not trusted": nil,
		"with the SDK disabled":            {"BAMBOO_OTEL=true", "OTEL_SDK_DISABLED=TRUE"},
		"with no exporter":                 {"BAMBOO_OTEL=true", "OTEL_TRACES_EXPORTER=none"},
	}
	for name, variables := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, shell(`echo "$TRACEPARENT" >seen`), finalAnswer)
			r.write(".bamboo/config.yaml", "telemetry: true")
			c := r.collect(append(variables, "TRACEPARENT="+outerParent)...)
			r.expect(0, "run", "go")

			header := r.script.Requests()[0].Header.Get("Traceparent")
			if len(c.Requests()) > 0 || r.await("seen") != outerParent || header != "" {
				t.Errorf("the run was traced: the command got %q, and the model %q", r.await("seen"), header)
			}
		})
	}
}
