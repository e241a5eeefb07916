package replay

import (
	"errors"
	"fmt"
	"strings"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

// recording is a journal's turns, ready to be played in a workspace.
type recording struct {
	turns []*recordedTurn
	// warnings say what was left out.
	warnings []string
}

// recordedTurn is a request, the model's replies to it, and how it ended.
type recordedTurn struct {
	circumstances journal.Circumstances
	request       *llm.Message
	replies       []*recordedReply
	// stopReason is empty if the turn never ended.
	stopReason event.Reason
}

type recordedReply struct {
	entry *journal.Entry
	// checkFailed is true if the verify command ran after it, and failed.
	checkFailed bool
}

func readRecording(path, workspace string) (*recording, error) {
	story, err := journal.ReadTurns(path, journal.Everything)
	if err != nil {
		return nil, err
	}
	r := &recording{}
	if story.Torn {
		r.warn("the journal's last record is half written, and is left out")
	}
	for _, turn := range withoutRewound(story.Turns) {
		if recorded := newRecordedTurn(turn); recorded.request != nil {
			r.turns = append(r.turns, recorded)
		}
	}
	if len(r.turns) == 0 {
		return nil, fmt.Errorf("%s holds no request to replay", path)
	}
	if leftOut := len(story.Turns) - len(r.turns); leftOut > 0 {
		r.warn("leaving out " + text.Count(leftOut, "undone turn"))
	}

	for _, turn := range r.turns {
		if unfinished := turn.dropUnrunCalls(); unfinished > 0 {
			r.warn("leaving out " + text.Count(unfinished, "call") + " that did not finish when recorded")
		}
		if err := turn.moveTo(workspace); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (r *recording) warn(message string) { r.warnings = append(r.warnings, message) }

// withoutRewound leaves out the turns that were undone before a later one began, which never saw their changes.
func withoutRewound(turns []*journal.Turn) []*journal.Turn {
	var kept []*journal.Turn
	for _, turn := range turns {
		for turn.AfterUndoOf > 0 && len(kept) > 0 && kept[len(kept)-1].Number >= turn.AfterUndoOf {
			kept = kept[:len(kept)-1]
		}
		kept = append(kept, turn)
	}
	return kept
}

func newRecordedTurn(turn *journal.Turn) *recordedTurn {
	recorded := &recordedTurn{circumstances: turn.Circumstances}
	if turn.End != nil {
		recorded.stopReason = turn.End.StopReason
	}
	for _, entry := range turn.Entries {
		message := entry.Message
		switch {
		case message == nil:
		case message.Kind == llm.KindRequest && recorded.request == nil:
			recorded.request = message
		case message.Role == llm.Assistant:
			recorded.replies = append(recorded.replies, &recordedReply{entry: entry})
		case message.Kind == llm.KindCheck && len(recorded.replies) > 0:
			recorded.replies[len(recorded.replies)-1].checkFailed = true
		}
	}
	return recorded
}

// dropUnrunCalls leaves out the calls that never reached the policy or were cut short, and counts the latter.
func (t *recordedTurn) dropUnrunCalls() (unfinished int) {
	var replies []*recordedReply
	for _, reply := range t.replies {
		message := reply.entry.Message
		var calls []llm.Call
		for _, call := range message.Calls {
			result := reply.entry.ResultOf(call.ID)
			if result == nil || result.Interrupted {
				unfinished++
			} else if result.Ruling.Decision != "" {
				calls = append(calls, call)
			}
		}
		message.Calls = calls
		if len(message.Calls) > 0 || len(message.Parts) > 0 {
			replies = append(replies, reply)
		}
	}
	t.replies = replies
	return unfinished
}

// moveTo rewrites the paths in the turn's calls, so that a replay does not touch the recorded workspace.
func (t *recordedTurn) moveTo(workspace string) error {
	for _, reply := range t.replies {
		calls := reply.entry.Message.Calls
		for i := range calls {
			if err := moveCall(&calls[i], t.circumstances.Cwd, workspace); err != nil {
				return err
			}
		}
	}
	return nil
}

func moveCall(call *llm.Call, from, to string) error {
	if call.Name == "agent" {
		return errors.New("the recording gives a task to another agent, whose replies it does not hold; " +
			"replay that agent's own session")
	}
	changed := false
	call.Input = text.MapJSON(call.Input, func(argument string) string {
		moved := paths.Move(argument, from, to)
		changed = changed || moved != argument
		return moved
	})

	isCode := call.Name == "shell" || call.Name == "code_exec"
	needsQuoting := strings.ContainsAny(to, " \t\n'\"`$\\;&|<>()*?[]{}#!")
	if changed && isCode && needsQuoting {
		return fmt.Errorf("a recorded command names %s, and %q cannot stand in its place unquoted; "+
			"replay in a folder with a plainer path", from, to)
	}
	return nil
}
