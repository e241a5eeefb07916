package ui

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

// partSeparator stands between the parts of a line that sums something up.
const partSeparator = " · "

// closingLine gives what a run changed and what checked it, and then its model, tokens, cost, time and session.
func closingLine(result *event.Result) string {
	tokens := tokensInAndOut(result.Usage)
	if result.Usage.CacheRead > 0 {
		tokens += ", " + Tokens(result.Usage.CacheRead) + " cached"
	}

	parts := []string{
		WorkLine(result),
		text.OneLine(result.Model),
		tokens,
		Cost(result.CostUSD),
		milliseconds(result.DurationMS),
	}
	if result.Session != "" {
		parts = append(parts, "session "+text.Head(result.Session, 8))
	}
	return strings.Join(parts, partSeparator)
}

// WorkLine says what a turn changed, and whether anything checked it.
func WorkLine(result *event.Result) string {
	return describeChanges(result) + partSeparator + describeChecks(result)
}

func describeChanges(result *event.Result) string {
	switch {
	case result.Changed == nil:
		return "changes not known"
	case len(result.Changed) == 0:
		return "no files changed"
	default:
		return text.Count(len(result.Changed)+result.Unlisted, "file") + " changed"
	}
}

func describeChecks(result *event.Result) string {
	var checks []string
	switch verify := result.Verify; {
	case verify == nil:
	case !verify.Passed:
		checks = append(checks, "verify failed")
	case len(verify.ChangedFiles) > 0:
		checks = append(checks, "verified, but the check itself was changed")
	default:
		checks = append(checks, "verified")
	}

	switch goal := result.Goal; {
	case goal == nil:
	case goal.Met:
		checks = append(checks, "judged met")
	case goal.Undecided:
		checks = append(checks, "no verdict")
	default:
		checks = append(checks, "judged unmet")
	}

	if len(checks) == 0 {
		return "not checked"
	}
	return strings.Join(checks, partSeparator)
}

func tokensInAndOut(usage llm.Usage) string {
	return fmt.Sprintf("tokens: %s in, %s out", Tokens(usage.Prompt()), Tokens(usage.Output))
}

// statsTable gives the latency of the model and of each tool, and then a line of totals.
func statsTable(stats *event.Stats) string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\tcalls\terrors\tmean\tmax")
	writeLatency(table, "model", stats.Model)
	for _, name := range slices.Sorted(maps.Keys(stats.Tools)) {
		writeLatency(table, name, stats.Tools[name])
	}
	_ = table.Flush() // a write to memory cannot fail

	fmt.Fprintf(&out, "runs: %d, errors: %d, ", stats.Runs, stats.Errors)
	fmt.Fprintf(&out, "tokens: %d in and %d out, ", stats.Usage.Prompt(), stats.Usage.Output)
	fmt.Fprintf(&out, "cache hits: %d replies and %d tokens", stats.CacheHits, stats.Usage.CacheRead)
	return out.String()
}

func writeLatency(table io.Writer, name string, latency event.Latency) {
	meanMS := latency.TotalMS / int64(max(latency.Calls, 1))
	fmt.Fprintf(table, "%s\t%d\t%d\t%dms\t%dms\n",
		text.OneLine(name), latency.Calls, latency.Errors, meanMS, latency.MaxMS)
}

// Cost spells an amount in dollars, which is nil if unknown.
func Cost(usd *float64) string {
	if usd == nil {
		return "cost unknown"
	}
	return fmt.Sprintf("$%.4f", *usd)
}

// Tokens spells a count of tokens briefly.
func Tokens(count int) string {
	switch {
	case count >= 1_000_000:
		millions := fmt.Sprintf("%.1f", float64(count)/1_000_000)
		return strings.TrimSuffix(millions, ".0") + "M"
	case count >= 10_000:
		return fmt.Sprintf("%.0fk", float64(count)/1000)
	default:
		return strconv.Itoa(count)
	}
}

// milliseconds spells a length of time in the unit that suits it.
func milliseconds(count int64) string {
	duration := time.Duration(count) * time.Millisecond
	switch {
	case duration < time.Second:
		return fmt.Sprintf("%dms", count)
	case duration < time.Minute:
		return fmt.Sprintf("%.1fs", duration.Seconds())
	default:
		return duration.Round(time.Second).String()
	}
}
