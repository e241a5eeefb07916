package bamboo_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/bamboo/bamboo"
)

// stubborn is a model that always calls the tool named stuck.
type stubborn struct{}

func (stubborn) Stream(context.Context, *bamboo.Request, func(bamboo.Delta)) (*bamboo.Reply, error) {
	call := bamboo.Call{ID: "1", Name: "stuck", Input: []byte("{}")}
	message := &bamboo.Message{Role: "assistant", Calls: []bamboo.Call{call}}
	return &bamboo.Reply{Message: message, Usage: bamboo.Usage{Input: 7}}, nil
}

func TestAToolThatIgnoresItsContextIsAbandoned(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	defer close(release)
	stuck := bamboo.NewTool("stuck", "Never returns", func(context.Context, struct{}) (string, error) {
		<-release
		return "", nil
	})
	agent := newAgent(t, bamboo.WithClient("stubborn", 100_000, stubborn{}), bamboo.WithTools(stuck))

	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	result, err := agent.Run(ctx, "go")
	wantStatus(t, err, "limit")
	if result.StopReason != "timeout" || result.Usage.Input != 7 || result.Iterations != 1 {
		t.Errorf("the result is not the turn so far: %+v", result)
	}

	_, err = agent.Run(t.Context(), "again")
	if err == nil || !strings.Contains(err.Error(), "resume its session") {
		t.Errorf("an abandoned agent took a turn: %v", err)
	}
}
