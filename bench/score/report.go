package main

import (
	"cmp"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/tidwall/gjson"
)

// totals add up the attempts.
type totals struct {
	model     string
	passes    int
	steps     int64
	lostSteps int
	// falseSuccesses exited 0 and failed their checks, and falseFailures did the opposite.
	falseSuccesses int
	falseFailures  int

	input    int64
	output   int64
	dollars  float64
	unpriced bool
	duration time.Duration
}

func (t *totals) add(a attempt) {
	result := a.result
	t.model = cmp.Or(t.model, result.Get("model").Str)
	t.steps += result.Get("iterations").Int()
	t.lostSteps += a.lostSteps

	exitedZero := result.Get("status").Str == "ok"
	if a.passed {
		t.passes++
	}
	if exitedZero && !a.passed {
		t.falseSuccesses++
	}
	if !exitedZero && a.passed {
		t.falseFailures++
	}

	for _, kind := range []string{"input_tokens", "cache_read_tokens", "cache_write_tokens"} {
		t.input += result.Get("usage." + kind).Int()
	}
	t.output += result.Get("usage.output_tokens").Int()
	t.dollars += result.Get("cost_usd").Float()
	if result.Get("iterations").Int() > 0 && result.Get("cost_usd").Type == gjson.Null {
		t.unpriced = true
	}
	t.duration += time.Duration(result.Get("duration_ms").Int()) * time.Millisecond
}

// report prints a line for each attempt, and then the totals.
func report(out io.Writer, attempts []attempt, dir string) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TASK\tCHECK\tENDED\tSTEPS\tLOST\tSESSION")
	var sum totals
	for _, a := range attempts {
		sum.add(a)
		verdict := "fail"
		if a.passed {
			verdict = "pass"
		}
		ended := cmp.Or(a.result.Get("stop_reason").Str, "not begun")
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%d\t%.8s\n",
			a.id, verdict, ended, a.result.Get("iterations").Int(), a.lostSteps, a.result.Get("session").Str)
	}

	fmt.Fprintln(table)
	fmt.Fprintf(table, "passes\t%d of %d, with %s\n", sum.passes, len(attempts), sum.model)
	fmt.Fprintf(table, "tokens\t%d in, %d out; %s\n",
		sum.input, sum.output, sum.perPass("%.0f", float64(sum.input+sum.output)))
	if sum.unpriced {
		fmt.Fprintln(table, "cost\tunknown")
	} else {
		fmt.Fprintf(table, "cost\t$%.4f; %s\n", sum.dollars, sum.perPass("$%.4f", sum.dollars))
	}
	fmt.Fprintf(table, "steps lost to refusals\t%d of %d\n", sum.lostSteps, sum.steps)
	fmt.Fprintf(table, "exit 0, check failed\t%d\n", sum.falseSuccesses)
	fmt.Fprintf(table, "other exit, check passed\t%d\n", sum.falseFailures)
	fmt.Fprintf(table, "time in tasks\t%s\n", sum.duration.Round(time.Second))
	fmt.Fprintf(table, "the work is kept in\t%s\n", dir)
	return table.Flush()
}

// perPass divides what all the tasks used among those that passed.
func (t *totals) perPass(format string, amount float64) string {
	if t.passes == 0 {
		return "no pass"
	}
	return fmt.Sprintf(format, amount/float64(t.passes)) + " for each pass"
}
