//go:build unix

package agent

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bamboo/bamboo/internal/compose"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/modeltest"
	"github.com/bamboo/bamboo/internal/profile"
)

func init() {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "30")
}

const window = 6000

// erratic is a model that does something different at every step, until it is told to answer.
func erratic(random *rand.Rand, requests *[]string) func(*modeltest.Request) (modeltest.Turn, error) {
	return func(r *modeltest.Request) (modeltest.Turn, error) {
		sent := r.String()
		for _, request := range append(*requests, "the rule") {
			if !strings.Contains(sent, request) && !r.NoTools {
				return modeltest.Turn{}, fmt.Errorf("%q was lost", request)
			}
		}
		turn := modeltest.Turn{Text: "words " + strings.Repeat("字", random.IntN(200))}
		if random.IntN(2) == 0 {
			turn.Thinking = fmt.Sprint("thought ", r.Number)
		}
		switch roll := random.IntN(12); {
		case r.NoTools && roll < 3:
			return modeltest.Turn{Status: 400}, nil
		case r.NoTools || roll == 0:
			return turn, nil
		case roll == 1:
			turn.Stop = "max_tokens"
		}
		for i := range 1 + random.IntN(3) {
			call := modeltest.Call{Name: "file_read", Args: fmt.Sprintf(`{"file_path":"big","offset":%d,"limit":%d}`, 1+random.IntN(99), 1+random.IntN(60))}
			if r.Protocol == modeltest.Chat {
				call.ID = fmt.Sprint("functions.read:", i)
			}
			if random.IntN(10) == 0 {
				call.Args = `{"broken`
			}
			turn.Calls = append(turn.Calls, call)
		}
		return turn, nil
	}
}

// Each turn is a new agent on any provider, and may be cancelled at any event or have its journal
// cut at any byte. The server, which also enforces a small window, must find every history valid.
func TestEveryHistoryIsValid(t *testing.T) {
	workspace := t.TempDir()
	for _, variable := range []string{"HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"} {
		t.Setenv(variable, t.TempDir())
	}
	if os.WriteFile(workspace+"/AGENTS.md", []byte("the rule"), 0o600) != nil ||
		os.WriteFile(workspace+"/big", []byte(strings.Repeat("some words 和一些中文字符 on a line\n", 200)), 0o600) != nil {
		t.Fatal("cannot fill the workspace")
	}
	seen := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		var requests []string
		server := modeltest.Start(erratic(rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "model"), 0)), &requests))
		defer server.Close()
		server.Window.Store(window)
		var id string
		for turn := range 5 {
			protocol := rapid.SampledFrom([]string{"anthropic", "responses", "chat"}).Draw(t, "protocol")
			believedWindow := rapid.SampledFrom([]int{window, 3 * window}).Draw(t, "believed window")
			c, err := config.Source{Workspace: workspace, Adjust: func(p *profile.Profile) {
				p.Model = "lab/scripted"
				p.Limits.Iterations = 8
				p.Tools.Allowed = []string{"file_read"}
				p.ContextWindow = believedWindow
				p.Providers = map[string]profile.Provider{
					"lab": {Protocol: protocol, BaseURL: profile.URL(server.URL + "/v1")},
				}
			}}.Load()
			if err != nil {
				t.Fatal(err)
			}

			ctx, cancel := context.WithCancelCause(context.Background())
			cancelAt := rapid.IntRange(1, 250).Draw(t, "cancel at")
			a, err := New(ctx, c, Options{Resume: id, Events: func(e event.Event) {
				if c, ok := e.Body.(event.Compact); ok {
					seen[c.Trigger]++
					seen[c.Stages[len(c.Stages)-1]]++
				}
				if cancelAt--; cancelAt == 0 {
					cancel(&event.Stop{Reason: event.ReasonSignal})
				}
			}})
			if err != nil {
				t.Fatal(err)
			}
			request := compose.Request{Prompt: fmt.Sprint("request number ", turn)}
			requests = append(requests, request.Prompt)
			r := a.Run(ctx, request.Message())
			a.Close()
			cancel(nil)
			if id = r.Session; len(server.Violations()) > 0 || r.Status == event.StatusError {
				t.Fatalf("%s; violations: %q", r.Message, server.Violations())
			}
			seen[string(r.Status)]++
			if rapid.Bool().Draw(t, "kill") {
				data, _ := os.ReadFile(journal.Path(id))
				start := strings.LastIndex(string(data), `"type":"turn"`)
				start += strings.Index(string(data[start:]), request.Prompt+`"}]}}`) + len(request.Prompt+`"}]}}`)
				if err := os.Truncate(journal.Path(id), int64(rapid.IntRange(start, len(data)).Draw(t, "cut"))); err != nil {
					t.Fatal(err)
				}
			}
		}
	})
	for _, wanted := range []string{"auto", "overflow", "mask", "summary", "drop", "interrupted", "ok", "limit"} {
		if seen[wanted] == 0 {
			t.Errorf("no case reached %q: %v", wanted, seen)
		}
	}
}
