//go:build unix

package agent

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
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

const (
	// serverWindow is the context window that the server enforces, whatever the agent believes.
	serverWindow = 6000
	// projectRule is the content of AGENTS.md.
	projectRule = "the rule"
)

// Each turn is a new agent on any provider, and may be cancelled at any event or have its journal
// cut at any byte. The server, which also enforces a small window, must find every history valid.
func TestEveryHistoryIsValid(t *testing.T) {
	workspace := t.TempDir()
	for _, variable := range []string{"HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"} {
		t.Setenv(variable, t.TempDir())
	}
	files := map[string]string{
		"AGENTS.md": projectRule,
		"big":       strings.Repeat("some words 和一些中文字符 on a line\n", 200),
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(workspace, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}

	reached := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		seed := rapid.Uint64().Draw(t, "model")
		model := &erraticModel{random: rand.New(rand.NewPCG(seed, 0)), mustSee: []string{projectRule}}
		server := modeltest.Start(model.reply)
		defer server.Close()
		server.Window.Store(serverWindow)

		conversation := &randomConversation{
			t:         t,
			workspace: workspace,
			server:    server,
			reached:   reached,
		}
		for number := range 5 {
			prompt := fmt.Sprint("request number ", number)
			model.mustSee = append(model.mustSee, prompt)
			conversation.runTurn(prompt)
			if rapid.Bool().Draw(t, "kill") {
				conversation.cutJournalAfter(prompt)
			}
		}
	})

	for _, wanted := range []string{"auto", "overflow", "mask", "summary", "drop", "interrupted", "ok", "limit"} {
		if reached[wanted] == 0 {
			t.Errorf("no case reached %q: %v", wanted, reached)
		}
	}
}

// randomConversation is one session, whose turns are run under conditions that rapid draws.
type randomConversation struct {
	t         *rapid.T
	workspace string
	server    *modeltest.Server
	// sessionID is empty before the first turn.
	sessionID string
	// reached counts the triggers and last stages of compactions, and the statuses of turns.
	reached map[string]int
}

func (c *randomConversation) runTurn(prompt string) {
	loaded := c.drawConfig()
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)

	eventsUntilCancel := rapid.IntRange(1, 250).Draw(c.t, "cancel at")
	observe := func(e event.Event) {
		if compaction, ok := e.Body.(event.Compact); ok {
			lastStage := compaction.Stages[len(compaction.Stages)-1]
			c.reached[compaction.Trigger]++
			c.reached[lastStage]++
		}
		eventsUntilCancel--
		if eventsUntilCancel == 0 {
			cancel(&event.Stop{Reason: event.ReasonSignal})
		}
	}
	a, err := New(ctx, loaded, Options{Resume: c.sessionID, Events: observe})
	if err != nil {
		c.t.Fatal(err)
	}
	request := compose.Request{Prompt: prompt}
	result := a.Run(ctx, request.Message())
	a.Close()

	violations := c.server.Violations()
	if len(violations) > 0 || result.Status == event.StatusError {
		c.t.Fatalf("%s; violations: %q", result.Message, violations)
	}
	c.sessionID = result.Session
	c.reached[string(result.Status)]++
}

// drawConfig picks a protocol, and a context window that may be larger than the server's.
func (c *randomConversation) drawConfig() *config.Config {
	protocol := rapid.SampledFrom([]string{"anthropic", "responses", "chat"}).Draw(c.t, "protocol")
	believedWindow := rapid.SampledFrom([]int{serverWindow, 3 * serverWindow}).Draw(c.t, "believed window")
	adjust := func(p *profile.Profile) {
		p.Model = "lab/scripted"
		p.Limits.Iterations = 8
		p.Tools.Allowed = []string{"file_read"}
		p.ContextWindow = believedWindow
		p.Providers = map[string]profile.Provider{
			"lab": {Protocol: protocol, BaseURL: profile.URL(c.server.URL + "/v1")},
		}
	}

	loaded, err := config.Source{Workspace: c.workspace, Adjust: adjust}.Load()
	if err != nil {
		c.t.Fatal(err)
	}
	return loaded
}

// cutJournalAfter truncates the journal as a kill would, anywhere after the record of the last turn's request.
func (c *randomConversation) cutJournalAfter(prompt string) {
	path := journal.Path(c.sessionID)
	data, err := os.ReadFile(path)
	if err != nil {
		c.t.Fatal(err)
	}
	content := string(data)
	lastTurn := strings.LastIndex(content, `"type":"turn"`)
	requestTail := prompt + `"}]}}`
	requestEnd := lastTurn + strings.Index(content[lastTurn:], requestTail) + len(requestTail)

	size := rapid.IntRange(requestEnd, len(content)).Draw(c.t, "cut")
	if err := os.Truncate(path, int64(size)); err != nil {
		c.t.Fatal(err)
	}
}

// erraticModel does something different at every step, until it is told to answer.
type erraticModel struct {
	random *rand.Rand
	// mustSee is the text that no compaction may lose: the project's rule, and each of the user's requests.
	mustSee []string
}

func (m *erraticModel) reply(request *modeltest.Request) (modeltest.Turn, error) {
	sent := request.String()
	for _, wanted := range m.mustSee {
		if !request.NoTools && !strings.Contains(sent, wanted) {
			return modeltest.Turn{}, fmt.Errorf("%q was lost", wanted)
		}
	}

	turn := modeltest.Turn{Text: "words " + strings.Repeat("字", m.random.IntN(200))}
	if m.random.IntN(2) == 0 {
		turn.Thinking = fmt.Sprint("thought ", request.Number)
	}
	roll := m.random.IntN(12)
	switch {
	case request.NoTools && roll < 3:
		return modeltest.Turn{Status: 400}, nil
	case request.NoTools || roll == 0:
		return turn, nil
	case roll == 1:
		turn.Stop = "max_tokens"
	}

	for i := range 1 + m.random.IntN(3) {
		call := modeltest.Call{Name: "file_read", Args: m.readArgs()}
		if request.Protocol == modeltest.Chat {
			call.ID = fmt.Sprint("functions.read:", i) // Some servers use the same ids in every reply.
		}
		turn.Calls = append(turn.Calls, call)
	}
	return turn, nil
}

// readArgs returns arguments for reading a part of the big file. One time in ten they are not valid JSON.
func (m *erraticModel) readArgs() string {
	offset := 1 + m.random.IntN(99)
	limit := 1 + m.random.IntN(60)
	if m.random.IntN(10) == 0 {
		return `{"broken`
	}
	return fmt.Sprintf(`{"file_path":"big","offset":%d,"limit":%d}`, offset, limit)
}
