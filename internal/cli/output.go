package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
	"github.com/bamboo/bamboo/internal/watchdog"
)

// ui returns the printer, which is made once the flags are known.
func (a *app) ui() *ui.Printer {
	a.makePrinter.Do(func() { a.printer = a.newPrinter() })
	return a.printer
}

func (a *app) newPrinter() *ui.Printer {
	printer := &ui.Printer{
		Out:     ui.NewStream(os.Stdout, a.color).Through(a.stdout),
		Log:     ui.NewStream(os.Stderr, a.color).Through(a.stderr),
		Format:  a.output,
		Quiet:   a.quiet,
		Verbose: a.verbose,
		Failed: func(err error) {
			// The time limit has stopped a run whose output is not read, and reportUnread will say so.
			if !errors.Is(err, watchdog.ErrUnread) {
				a.outputErr = err
				a.cancel(err)
			}
		},
	}
	printer.AdaptToCI(os.Stdout, os.Stderr, a.color)
	return printer
}

// approver asks on the terminal if a person is evidently at one, and is nil otherwise.
func (a *app) approver() gate.Approver {
	atTerminal := ui.IsTerminal(os.Stdin) && a.ui().Log.Terminal
	isScripted := a.output != ui.FormatText || os.Getenv("CI") != ""
	if !atTerminal || isScripted || a.isInner {
		return nil
	}
	return func(ctx context.Context, request event.PermissionRequest) gate.Approval {
		answer, err := a.ui().Ask(ctx, request, os.Stdin)
		if err != nil {
			a.cancel(err)
		}
		return answer
	}
}

// finish prints the command's result and returns its exit code.
func (a *app) finish(agent string, result *event.Result) exitCode {
	a.served.end(result)
	code := exitCode(result.ExitCode)
	if !a.isInner && a.timeLimit.settle(code) {
		a.ui().Print(event.Event{Agent: agent, Body: result})
	}
	return code
}

// warnings is the sink of commands whose output is not a run's events.
func (a *app) warnings(e event.Event) {
	if warning, ok := e.Body.(event.Warning); ok {
		a.ui().Warn(warning.Message)
	}
}

// report prints value as JSON if that was asked for, and otherwise the text.
func (a *app) report(value any, plain string) error {
	return a.print(value, a.ui().Out.Safe(plain))
}

// print is report for text that is already safe for a terminal, and may be styled.
func (a *app) print(value any, plain string) error {
	out := a.ui().Out
	if a.output != ui.FormatText {
		plain = out.Safe(string(llm.JSON(value)))
	}
	if plain == "" {
		return nil
	}

	if !strings.HasSuffix(plain, "\n") {
		plain += "\n"
	}
	if _, err := io.WriteString(out, plain); err != nil {
		return fmt.Errorf("cannot write the output: %w", err)
	}
	return nil
}

// list reports items as a JSON array, or as a table with a row for each. The heading, which may be empty, names
// the columns with ", " between them.
func list[T any](a *app, items []T, heading string, row func(T) []string) error {
	if a.output != ui.FormatText {
		if items == nil {
			items = []T{} // A nil slice would be printed as null.
		}
		return a.report(items, "")
	}

	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	if heading != "" && len(items) > 0 {
		fmt.Fprintln(columns, strings.ReplaceAll(heading, ", ", "\t"))
	}
	for _, item := range items {
		cells := row(item)
		for i, cell := range cells {
			cells[i] = text.OneLine(cell)
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	if err := columns.Flush(); err != nil {
		return err
	}
	return a.report(nil, table.String())
}
