package bamboo_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/bamboo/bamboo"
	"github.com/bamboo/bamboo/internal/tracetest"
)

func TestTracesOfAProgram(t *testing.T) {
	collector := tracetest.Start(t)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", collector.URL)
	const parentID = "b7ad6b7169203331"
	ctx := bamboo.ContextWithTraceParent(t.Context(), "00-0af7651916cd43dd8448eb211c80319c-"+parentID+"-01", "")

	_, err := bamboo.Chat(ctx, "not traced", model)
	must(t, err)

	agent := newAgent(t, model, bamboo.WithTelemetry())
	must(t, stepToEnd(ctx, agent, "one"))
	_, err = agent.Run(t.Context(), "two")
	must(t, err)
	agent.Close()

	dir := t.TempDir()
	path := filepath.Join(dir, "flow.yaml")
	must(t, os.WriteFile(path, []byte("steps: [{id: greet, prompt: hello}]"), 0o600))
	_, err = bamboo.RunFlow(ctx, path, nil, 1, model, bamboo.WithWorkspace(dir), bamboo.WithTelemetry())
	must(t, err)

	collector.ExpectTree(
		"invoke_agent coder",
		"  chat parrot",
		"invoke_agent coder",
		"  chat parrot",
		"invoke_workflow flow.yaml",
		"  run_step greet",
		"    invoke_agent greet",
		"      chat parrot")
	turns := collector.Named("invoke_agent coder")
	if turns[0].ParentSpanID().String() != parentID || !turns[1].ParentSpanID().IsEmpty() {
		t.Errorf("the turns are under %q and %q", turns[0].ParentSpanID(), turns[1].ParentSpanID())
	}
}
