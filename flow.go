package bamboo

import (
	"context"

	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/loop"
	"github.com/bamboo/bamboo/internal/trace"
)

// RunFlow runs the flow in a file, so many tasks at once, with agents that have the options. Its report
// is nil only if nothing was run, and the error is a [*Error] if its status is not ok.
//
// Steps with `when: always` still run after ctx has ended, for as long as the flow's cleanup_timeout. A flow with an
// approval step is refused.
func RunFlow(
	ctx context.Context, path string, inputs map[string]string, jobs int, options ...Option,
) (*FlowReport, error) {
	graph, err := flow.Load(path)
	if err != nil {
		return nil, err
	}
	s := collect(options)
	s.source.Protect = []string{path}
	s.events.follow(ctx)
	c, err := s.load()
	if err != nil {
		return nil, err
	}

	tracer := newTracer()
	defer tracer.Close()
	ctx = trace.WithTracer(ctx, tracer)

	common := s.agentOptions()
	common.Budget = &loop.Budget{}
	common.OmitCalls = true
	runner := flow.Runner{
		Engine:   flow.NewLocal(c, common),
		Budget:   common.Budget,
		Jobs:     min(max(jobs, 1), flow.MaxJobs),
		Observer: unobserved{},
		Events:   common.Events,
		Traced:   c.IsTraced(),
	}
	defer runner.Engine.Close()
	state := flow.NewState(graph, c.Workspace)
	defer state.Close()
	ctx, release := interruptible(ctx)
	defer release()

	if err := state.SetInputs(graph, inputs); err != nil {
		return nil, err
	}
	if err := runner.Check(ctx, graph); err != nil {
		return nil, err
	}
	if err := state.Begin(); err != nil {
		return nil, err
	}
	report := runner.Run(ctx, graph, state)
	return report, errorOf(report.Status, report.Message, report.ExitCode)
}

// unobserved is the observer of a flow that nobody watches.
type unobserved struct{}

func (unobserved) Progress(flow.Progress)        {}
func (unobserved) Finished(string, flow.Outcome) {}
