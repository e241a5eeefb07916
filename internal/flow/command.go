package flow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/text"
)

func runCommand(ctx context.Context, c *agent.Config, t *Task) Outcome {
	box, err := agent.NewToolbox(c)
	if err != nil {
		return Failed(err)
	}
	defer box.Close()
	started := time.Now()
	stdout, err := shell(ctx, box, t, t.Command)
	var output json.RawMessage
	switch {
	case err != nil:
	case c.Schema != nil:
		if output, err = c.Schema.Check(stdout); err != nil {
			err = &event.Stop{Reason: event.ReasonSchema, Message: "its output does not fit the schema: " + err.Error()}
		}
	case json.Valid([]byte(stdout)):
		output = json.RawMessage(stdout)
	}
	if err == nil && t.Verify != "" {
		if _, err = shell(ctx, box, t, t.Verify); err != nil && ctx.Err() == nil {
			err = &event.Stop{Reason: event.ReasonVerify, Message: fmt.Sprintf("`%s` failed: %v", t.Verify, err)}
		}
	}
	r := event.NewResult(err)
	r.Text, r.Output, r.CostUSD, r.DurationMS = stdout, output, new(0.0), time.Since(started).Milliseconds()
	return Outcome{Result: r}
}

// shell runs a line that the flow's author wrote. As with --verify, the sandbox holds it and the policy has no say.
func shell(ctx context.Context, box *agent.Toolbox, t *Task, line string) (stdout string, _ error) {
	command := proc.Command{Argv: proc.Shell(line), Dir: box.Workspace, Env: append(box.Environ(), t.Env...)}
	limit := cmp.Or(2*t.Timeout, time.Duration(box.Profile.Tools.Shell.MaxTimeout)) // a step's own is on ctx
	ran, err := proc.CaptureIn(ctx, box.Runner(line), command, nil, limit)
	if err == nil && ran.Code != 0 {
		said := slices.DeleteFunc([]string{ran.Stderr, ran.Stdout}, func(s string) bool { return strings.TrimSpace(s) == "" })
		why, _ := box.Redact(strings.TrimSpace(strings.Join(said[:min(len(said), 1)], "")))
		err = errors.New(strings.TrimSuffix(fmt.Sprintf("exit code %d: %s", ran.Code, text.Tail(text.Valid(why), 2000)), ": "))
	}
	stdout, blocked := box.Redact(text.Valid(strings.TrimRight(ran.Stdout, "\r\n")))
	return stdout, cmp.Or(blocked, err)
}
