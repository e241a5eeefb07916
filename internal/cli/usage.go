package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

func (a *app) usageCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Report the tokens and money that were spent",
		Long: "Add up the tokens and money that the saved sessions have spent, all of it unless --since is given.\n" +
			"Sessions that were removed, and runs with --no-session, are not counted.",
		Example: `  bamboo usage --since 7d
  bamboo usage --since 2026-03-01 --by job -o json`,
		Args: cobra.NoArgs,
	}
	since := sinceFlag(cmd.Flags())
	by := cmd.Flags().String("by", string(journal.ByDay), "a row for each `day`, model, job or folder")
	cmd.RunE = func(*cobra.Command, []string) error {
		return a.reportUsage(*since, *by)
	}
	return cmd
}

// usageRow is one row of `bamboo usage`.
type usageRow struct {
	Key string `json:"key"`
	journal.Share
	CostUSD *float64 `json:"cost_usd"`
}

func (a *app) reportUsage(writtenSince, by string) error {
	if err := oneOf("--by", by, "day", "model", "job", "folder"); err != nil {
		return usage(err)
	}
	since, err := parseSince(writtenSince, time.Now())
	if err != nil {
		return usage(err)
	}
	sessions, err := journal.ListSince(since)
	if err != nil {
		return err
	}
	query := journal.Query{Since: since, By: journal.Grouping(by)}
	if query.By == journal.ByJob {
		a.addCronJobs(sessions)
	}
	report := query.Run(sessions)

	a.mentionSessions(report.Unreadable, "not counted, being unreadable or from a newer bamboo")
	a.mentionSessions(report.Damaged, "counted without a damaged or half-written record")
	a.mentionSessions(report.Unrecorded, "counted without a killed turn, whose usage an older bamboo did not record")
	a.mentionSessions(report.Running, "still running, and counted so far")

	var rows []usageRow
	for _, row := range report.Rows {
		rows = append(rows, usageRow{Key: row.Key, Share: row.Share, CostUSD: row.CostUSD()})
	}
	if a.output == ui.FormatText {
		rows = append(rows, usageRow{Key: "total", Share: report.Total})
	}
	return list(a, rows, strings.ToUpper(by)+", RUNS, INPUT, OUTPUT, CACHE READ, CACHE WRITE, COST", usageCells)
}

// mentionSessions warns of the sessions, if there are any, that are not counted in full.
func (a *app) mentionSessions(ids []string, how string) {
	const maxNamed = 3
	if len(ids) == 0 {
		return
	}
	named := strings.Join(ids[:min(len(ids), maxNamed)], ", ")
	if len(ids) > maxNamed {
		named += fmt.Sprintf(" and %d more", len(ids)-maxNamed)
	}
	a.ui().Warn(fmt.Sprintf("%s %s: %s", text.Count(len(ids), "session"), how, named))
}

func usageCells(row usageRow) []string {
	return []string{
		cmp.Or(row.Key, "(none)"),
		strconv.Itoa(row.Runs),
		ui.Tokens(row.Usage.Input),
		ui.Tokens(row.Usage.Output),
		ui.Tokens(row.Usage.CacheRead),
		ui.Tokens(row.Usage.CacheWrite),
		describeCost(row.Spend),
	}
}

// describeCost gives the part of a cost that is known, and says how much it leaves out.
func describeCost(spent journal.Spend) string {
	known := ui.Cost(&spent.KnownCostUSD)
	switch spent.UnpricedTokens {
	case 0:
		return known
	case spent.Usage.Total():
		return "unknown"
	}
	return fmt.Sprintf("%s + %s tokens with no price", known, ui.Tokens(spent.UnpricedTokens))
}
