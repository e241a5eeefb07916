package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/flow"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

// planBatch is --dry-run. It starts no engine, and so needs no key and no worker.
func (a *app) planBatch(ctx context.Context, f *batchFlags) error {
	ctx, opened, err := a.openBatch(ctx, f)
	if err != nil {
		return err
	}
	defer closeUnlessStdin(opened.file)
	batch := opened.batch

	input, err := a.readInput(ctx, f, batch, opened.file)
	if err != nil {
		return usageUnlessStopped(ctx, err)
	}
	results, err := f.peekResults()
	if err != nil {
		return usage(err)
	}
	a.warnOfDifferences(ctx, f, results)

	preview := &batchPreview{app: a, rows: []flow.PlannedRow{}}
	plan, err := unlessCancelled(ctx, func() (flow.Plan, error) { return batch.Plan(input.rows, results, preview.add) })
	if err != nil {
		return err
	}
	return preview.finish(f, plan)
}

func (f *batchFlags) peekResults() (*flow.Results, error) {
	if f.out == "" {
		return flow.StreamResults(nil), nil
	}
	results, err := flow.PeekResults(f.out)
	if err != nil {
		return nil, err
	}
	results.SetProfile(&f.config.Profile.Profile)
	return results, nil
}

// batchPreview prints the rows of a plan: text as they come, or one JSON array at the end.
type batchPreview struct {
	app    *app
	rows   []flow.PlannedRow
	tokens int
}

func (p *batchPreview) add(row flow.PlannedRow) error {
	p.tokens += llm.EstimateTokens(row.Prompt)
	if p.app.output != ui.FormatText {
		p.rows = append(p.rows, row)
		return nil
	}
	return p.app.report(nil, describePlannedRow(row)+"\n\n")
}

func describePlannedRow(row flow.PlannedRow) string {
	if row.Error != "" {
		return fmt.Sprintf("--- line %d is bad: %s", row.Line, row.Error)
	}
	title := fmt.Sprintf("--- %s (line %d)", text.OneLine(gjson.ParseBytes(row.ID).String()), row.Line)
	if row.Again != "" {
		title += ", again " + row.Again.Explain()
	}
	lines := []string{title}
	if row.Cwd != "" {
		lines = append(lines, "--- cwd: "+row.Cwd)
	}
	if row.Verify != "" {
		lines = append(lines, "--- verify: "+row.Verify)
	}
	return strings.Join(append(lines, row.Prompt), "\n")
}

// finish fails if a row is bad, as the batch itself would.
func (p *batchPreview) finish(f *batchFlags, plan flow.Plan) error {
	if err := p.app.report(p.rows, ""); err != nil {
		return err
	}
	if plan.Limited {
		p.app.noteUnlessQuiet(f.describeLimit())
	}
	tally := fmt.Sprintf("dry run: %s would be sent, with about %s in their prompts; %d done before, %d bad",
		text.Count(plan.ToSend, "row"), text.Count(p.tokens, "token"), plan.Kept, plan.Bad)
	if plan.Paused > 0 {
		tally += fmt.Sprintf(", %d paused", plan.Paused)
	}
	p.app.noteUnlessQuiet(tally)

	if plan.Bad > 0 {
		return exitCode(event.ExitError)
	}
	return nil
}
