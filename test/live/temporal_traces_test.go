//go:build live

package live

import (
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/tracetest"
)

func TestTemporalWorkersJoinTheTrace(t *testing.T) {
	c := startCluster(t)
	collector := tracetest.Start(t)
	c.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.URL)
	worker := newBareWorkspace(t)
	worker.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.URL)
	c.startWorkerIn(worker, "--task-queue", "runbooks", "--otel", "--model", "anthropic/claude-sonnet-5-6")

	c.write("flow.yaml", `
steps:
  - {id: build, run: 'echo "$TRACEPARENT" >seen'}
  - {id: write, needs: [build], prompt: hello}`)
	c.expect(0, flowArgs("flow.yaml", "--otel")...)
	await(t, "the worker's spans", func() bool { return len(collector.Spans()) == 5 })

	collector.ExpectTree(
		"invoke_workflow flow.yaml",
		"  run_step build",
		"  run_step write",
		"    invoke_agent write",
		"      chat claude-sonnet-5-6")
	if seen := strings.TrimSpace(worker.read("seen")); seen != collector.Named("run_step build")[0].TraceParent() {
		t.Errorf("the command got the parent %q", seen)
	}
}
