package agent

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

// recordedTurn is a request, the model's replies to it, and what came of them.
type recordedTurn struct {
	journal.Turn
	request *llm.Message
	replies []*recordedReply
	ended   event.Reason
	undone  bool // before a later turn began, which therefore never saw its changes
}

type recordedReply struct {
	*llm.Message
	results  map[string]*journal.Record // by call id
	verified bool                       // the verify command ran after it, and failed
}

// readRecording returns the turns of a journal, ready to be played in workspace.
func readRecording(path, workspace string) (turns []*recordedTurn, warnings []string, err error) {
	t, reply, undoneFrom := &recordedTurn{}, &recordedReply{results: map[string]*journal.Record{}}, 0
	torn, err := journal.Read(path, func(r *journal.Record) error {
		switch {
		case r.Type == journal.TypeTurn:
			for i := undoneFrom - 1; i >= 0 && i < len(turns); i++ {
				turns[i].undone = true
			}
			t, undoneFrom = &recordedTurn{Turn: r.Turn}, 0
			turns = append(turns, t)
		case r.Type == journal.TypeUndo:
			undoneFrom = r.Undone
		case r.Type == journal.TypeResult:
			reply.results[r.Result.CallID] = r
		case r.Type == journal.TypeEnd:
			t.ended = r.StopReason
		case r.Message.Kind == llm.KindRequest:
			t.request = cmp.Or(t.request, r.Message)
		case r.Message.Role == llm.Assistant:
			reply = &recordedReply{Message: r.Message.Neutral(), results: map[string]*journal.Record{}}
			t.replies = append(t.replies, reply)
		case strings.HasPrefix(r.Message.Text(), verifyFailed):
			reply.verified = true
		}
		return nil
	}, journal.TypeTurn, journal.TypeMessage, journal.TypeResult, journal.TypeEnd, journal.TypeUndo)
	if err != nil {
		return nil, nil, err
	}
	if torn {
		warnings = append(warnings, "the journal's last record is half written, and is left out")
	}
	all := len(turns)
	if turns = slices.DeleteFunc(turns, func(t *recordedTurn) bool { return t.request == nil || t.undone }); len(turns) == 0 {
		return nil, nil, fmt.Errorf("%s holds no request to replay", path)
	} else if len(turns) < all {
		warnings = append(warnings, "leaving out "+text.Count(all-len(turns), "undone turn"))
	}
	for _, t := range turns {
		if unfinished := t.dropUnrun(); unfinished > 0 {
			warnings = append(warnings, "leaving out "+text.Count(unfinished, "call")+" that did not finish when recorded")
		}
		if err := t.moveTo(workspace); err != nil {
			return nil, nil, err
		}
	}
	return turns, warnings, nil
}

// dropUnrun leaves out the calls that never reached the policy or were cut short, and counts the latter.
func (t *recordedTurn) dropUnrun() (unfinished int) {
	for _, reply := range t.replies {
		reply.Calls = slices.DeleteFunc(reply.Calls, func(call llm.Call) bool {
			r := reply.results[call.ID]
			if r == nil || r.Interrupted {
				unfinished++
			}
			return r == nil || r.Interrupted || r.Decision == ""
		})
	}
	t.replies = slices.DeleteFunc(t.replies, func(r *recordedReply) bool { return len(r.Calls)+len(r.Parts) == 0 })
	return unfinished
}

// moveTo rewrites the paths in the turn's calls, so that a replay does not touch the recorded workspace.
func (t *recordedTurn) moveTo(workspace string) (err error) {
	for _, reply := range t.replies {
		for i, call := range reply.Calls {
			if call.Name == "agent" {
				return errors.New("the recording gives a task to another agent, whose replies it does not hold; replay that agent's own session")
			}
			reply.Calls[i].Input = text.MapJSON(call.Input, func(s string) string {
				moved := movePaths(s, t.Cwd, workspace)
				if moved != s && (call.Name == "shell" || call.Name == "code_exec") && strings.ContainsAny(workspace, " \t\n'\"`$\\;&|<>()*?[]{}#!") {
					err = fmt.Errorf("a recorded command names %s, and %q cannot stand in its place unquoted; replay in a folder with a plainer path", t.Cwd, workspace)
				}
				return moved
			})
		}
	}
	return err
}
