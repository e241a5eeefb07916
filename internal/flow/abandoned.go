package flow

import "time"

// AbandonedFlow is the report of a flow that is stuck, and cannot give its own. The steps that were ok are in its
// saved state. It may be called while the flow runs.
func (r *Runner) AbandonedFlow(id string, started time.Time, cause error) *Report {
	return &Report{Summary: r.summarise("flow_result", started, cause), Run: id, Steps: map[string]*StepResult{}}
}

// AbandonedBatch is [Runner.AbandonedFlow] for a batch that has come so far.
func (r *Runner) AbandonedBatch(progress Progress, started time.Time, cause error) *BatchReport {
	return &BatchReport{
		Summary: r.summarise("batch_result", started, cause),
		OK:      progress.OK,
		Failed:  progress.Failed,
		Kept:    progress.Kept,
	}
}
