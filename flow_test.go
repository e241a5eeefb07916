package bamboo_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bamboo/bamboo"
)

func runFlowText(ctx context.Context, t *testing.T, flow string, options ...bamboo.Option) (*bamboo.FlowReport, error) {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	dir := t.TempDir()
	path := filepath.Join(dir, "flow.yaml")
	if err := os.WriteFile(path, []byte(flow), 0o600); err != nil {
		t.Fatal(err)
	}
	return bamboo.RunFlow(ctx, path, nil, 1, append(options, bamboo.WithWorkspace(dir))...)
}

func TestCancelledFlowCleansUp(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	events := make(chan bamboo.Event)
	defer close(events)
	go func() {
		for e := range events {
			if _, starts := e.Body.(bamboo.StepStart); starts {
				cancel()
			}
		}
	}()

	report, err := runFlowText(ctx, t, `
steps:
  - {id: work, run: sleep 600}
  - {id: unlock, needs: work, when: always, run: echo unlocked}`, bamboo.WithEvents(events))
	if err == nil || report == nil || report.ExitCode != 130 || report.Steps["unlock"].Text != "unlocked" {
		t.Errorf("%+v, %v", report, err)
	}
}

func TestFlowWithAnApprovalIsRefused(t *testing.T) {
	report, err := runFlowText(t.Context(), t, "steps: [{id: ask, approval: Deploy}]")
	if report != nil || err == nil || !strings.Contains(err.Error(), "bamboo flow run") {
		t.Errorf("%+v, %v", report, err)
	}
}
