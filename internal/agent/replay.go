package agent

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

// recordedTurn is a request, the model's replies to it, and what came of them.
type recordedTurn struct {
	journal.Turn
	request *llm.Message
	replies []*llm.Message
	results map[string]*journal.Record // by call id
	ended   event.Reason
}

func readTurns(path string) (turns []*recordedTurn, torn bool, err error) {
	torn, err = journal.Read(path, func(r *journal.Record) error {
		if r.Type == journal.TypeTurn {
			turns = append(turns, &recordedTurn{Turn: r.Turn, results: map[string]*journal.Record{}})
		}
		if len(turns) == 0 {
			return nil
		}
		switch t := turns[len(turns)-1]; {
		case r.Type == journal.TypeResult:
			t.results[r.Result.CallID] = r
		case r.Type == journal.TypeEnd:
			t.ended = r.StopReason
		case r.Type == journal.TypeMessage && r.Message.Kind == llm.KindRequest:
			t.request = r.Message
		case r.Type == journal.TypeMessage && r.Message.Role == llm.Assistant:
			t.replies = append(t.replies, r.Message.Neutral())
		}
		return nil
	}, journal.TypeTurn, journal.TypeMessage, journal.TypeResult, journal.TypeEnd)
	turns = slices.DeleteFunc(turns, func(t *recordedTurn) bool { return t.request == nil })
	if err == nil && len(turns) == 0 {
		err = fmt.Errorf("%s holds no request to replay", path)
	}
	return turns, torn, err
}

// player is the [llm.Client] of a replay.
type player struct {
	*recordedTurn
	workspace string
}

// Stream implements [llm.Client] with the next recorded reply.
func (p *player) Stream(_ context.Context, _ *llm.Request, onDelta func(llm.Delta)) (*llm.Reply, error) {
	if len(p.replies) == 0 {
		return nil, errors.New("the journal has no more replies")
	}
	m := p.replies[0]
	if p.replies = p.replies[1:]; m.Text() != "" {
		onDelta(llm.Delta{Text: m.Text()})
	}
	return &llm.Reply{Message: m, Free: true}, nil
}

// load readies a turn. Calls that never reached the policy, or were cut short, are left out, and
// paths in the rest are moved to this workspace, so that a replay cannot touch the recorded one.
func (p *player) load(t *recordedTurn) (skipped int) {
	p.recordedTurn = t
	for _, m := range t.replies {
		m.Calls = slices.DeleteFunc(m.Calls, func(call llm.Call) bool {
			r := t.results[call.ID]
			if r == nil || r.Interrupted {
				skipped++
			}
			return r == nil || r.Interrupted || r.Decision == ""
		})
		for i, call := range m.Calls {
			m.Calls[i].Input = text.MapJSON(call.Input, func(s string) string { return movePaths(s, t.Cwd, p.workspace) })
		}
	}
	t.replies = slices.DeleteFunc(t.replies, func(m *llm.Message) bool { return len(m.Calls)+len(m.Parts) == 0 })
	return skipped
}

// play is the [loop.Strategy] of a replay: the recording decides how many steps there are.
func (p *player) play(ctx context.Context, t *loop.Turn) error {
	for len(p.replies) > 0 {
		if _, err := t.Step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Replay runs a journal's turns again with its replies, and this configuration's tools, policy and
// hooks. With check it stops at the first result that differs, and a turn that ends as it did before
// is a success however that was.
func Replay(ctx context.Context, c *Config, path string, check bool) (*event.Result, error) {
	turns, torn, err := readTurns(path)
	if err != nil {
		return nil, event.UsageError{Err: err}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	p, show := &player{workspace: c.Workspace}, c.Events
	c.Events = func(e event.Event) {
		show(e)
		if end, ok := e.Body.(event.ToolEnd); ok && check {
			if difference := p.compare(end); difference != "" {
				cancel(&event.Stop{Reason: event.ReasonReplay, Message: difference})
			}
		}
	}
	c.Profile.Limits.Revisions = 0 // those that there were are in the recording
	a, err := newAgent(ctx, c, func(*Agent) ([]*llm.Model, error) {
		return []*llm.Model{{Name: "replay", Client: p, Info: llm.Info{ContextWindow: math.MaxInt32, Price: &llm.Price{}}}}, nil
	})
	if err != nil {
		return nil, err
	}
	defer a.Close()
	if a.origin, a.strategy = "replay", p.play; torn {
		a.warn("the journal's last record is half written, and is left out")
	}
	var last *event.Result
	for _, t := range turns {
		r := a.replayTurn(ctx, p, t)
		if last != nil {
			r.ToolCalls, r.Denied = append(last.ToolCalls, r.ToolCalls...), append(last.Denied, r.Denied...)
			r.Iterations, r.DurationMS = last.Iterations+r.Iterations, last.DurationMS+r.DurationMS
		}
		if check && r.StopReason == t.ended && ctx.Err() == nil && r.Error == nil {
			r.Status, r.StopReason, r.Message, r.ExitCode = event.StatusOK, event.ReasonEndTurn, "", 0
		}
		if last = r; r.Status != event.StatusOK {
			break
		}
	}
	return last, nil
}

func (a *Agent) replayTurn(ctx context.Context, p *player, t *recordedTurn) *event.Result {
	if skipped := p.load(t); skipped > 0 {
		a.warn(fmt.Sprintf("leaving out %s that did not finish when recorded", text.Count(skipped, "call")))
	}
	if t.Resumed {
		a.files.Forget()
		a.shell.Close()
	}
	if t.MaxOutput > 0 {
		a.fitOutput(t.MaxOutput)
	}
	return a.Run(ctx, t.request)
}

// compare describes how a result differs from the recorded one, if it does.
func (p *player) compare(now event.ToolEnd) string {
	then := p.results[now.ID].Result
	before, after := steady(then.Text, then.IsError, p.Cwd), steady(now.Output, now.IsError, p.workspace)
	if before, after = common(before, after); before == after {
		return ""
	}
	_, hunks, _ := strings.Cut(text.Diff("", before, after), "\n@@")
	return fmt.Sprintf("the result of %s %s differs from the recording\n--- recorded\n+++ now\n@@%s",
		now.Name, text.Clip(string(now.Input), 200), text.Abridge(strings.TrimSuffix(hunks, "\n"), 10_000))
}

// common reduces two trimmed results to the lines that both kept, and their number in all. Where the
// cut falls depends on the length of paths and timings.
func common(a, b string) (string, string) {
	x, y := tools.Untrim(a), tools.Untrim(b)
	if x == nil || y == nil {
		return a, b
	}
	head, tail := min(len(x.Head), len(y.Head)), min(len(x.Tail), len(y.Tail))
	join := func(t *tools.Trimmed) string {
		return strings.Join(slices.Concat(t.Head[:head], []string{fmt.Sprintf("[cut here; %d lines in all]", t.Lines)}, t.Tail[len(t.Tail)-tail:]), "\n")
	}
	return join(x), join(y)
}

// steady rewrites a result without what differs between any two runs.
func steady(result string, failed bool, workspace string) string {
	result = movePaths(text.LF(result), workspace, "$WORKSPACE")
	result = regexp.MustCompile(`\b(\d+h)?(\d+m)?\d+([.,]\d+)? ?(ns|µs|us|ms|s|secs?|seconds?)\b|\(cached\)|\b\d\d:\d\d:\d\d(\.\d+)?`).ReplaceAllLiteralString(result, "$TIME")
	if failed {
		result = "(an error)\n" + result
	}
	return strings.TrimSuffix(result, "\n") + "\n"
}

// movePaths replaces a folder's path wherever it is a whole path or the start of one.
func movePaths(s, from, to string) string {
	if len(from) < 2 || !strings.Contains(s, from) {
		return s
	}
	whole := regexp.MustCompile(`(^|[^\w./-]|//)` + regexp.QuoteMeta(from) + `($|[^\w.-]|\.(?:\s|$))`)
	marked := whole.ReplaceAllString(whole.ReplaceAllString(s, "$1\x00$2"), "$1\x00$2") // twice, for neighbours that share a separator
	return strings.ReplaceAll(marked, "\x00", to)
}
