package ui

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/text"
)

// Subject says on one printable line what a call is about.
func Subject(input json.RawMessage) string {
	var args struct {
		Command, Pattern, Path, Glob, URL, Endpoint, Code, Query, Source, Agent, Prompt string

		File string `json:"file_path"`
		Job  int
	}
	_ = json.Unmarshal(input, &args) // arguments of the wrong type are simply not shown
	subject := cmp.Or(args.Command, args.File, args.URL, args.Endpoint, args.Code, args.Query, args.Source, strings.TrimSpace(args.Agent+" "+args.Prompt), strings.TrimSpace(args.Pattern+" "+args.Path+" "+args.Glob))
	switch {
	case args.Job != 0:
		subject = fmt.Sprint("job ", args.Job)
	case subject == "" && string(input) != "{}":
		subject = string(input)
	}
	return text.OneLine(text.Clip(subject, 1000))
}

// closingLine gives a run's tokens, cost and time.
func closingLine(r *event.Result) string {
	tokens := fmt.Sprintf("%s in, %s out", Tokens(r.Usage.Prompt()), Tokens(r.Usage.Output))
	if r.Usage.CacheRead > 0 {
		tokens += ", " + Tokens(r.Usage.CacheRead) + " cached"
	}
	parts := []string{text.OneLine(r.Model), "tokens: " + tokens, Cost(r.CostUSD), elapsed(time.Duration(r.DurationMS) * time.Millisecond)}
	if r.Session != "" {
		parts = append(parts, "session "+text.Head(r.Session, 8))
	}
	return strings.Join(parts, " · ")
}

// Cost spells an amount in dollars, which is nil if unknown.
func Cost(usd *float64) string {
	if usd == nil {
		return "cost unknown"
	}
	return fmt.Sprintf("$%.4f", *usd)
}

func statsTable(s *event.Stats) string {
	var table strings.Builder
	w := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "\tcalls\terrors\tmean\tmax")
	row := func(name string, l event.Latency) {
		fmt.Fprintf(w, "%s\t%d\t%d\t%dms\t%dms\n", text.OneLine(name), l.Calls, l.Errors, l.TotalMS/int64(max(l.Calls, 1)), l.MaxMS)
	}
	row("model", s.Model)
	for _, name := range slices.Sorted(maps.Keys(s.Tools)) {
		row(name, s.Tools[name])
	}
	_ = w.Flush() // to memory
	return fmt.Sprintf("%sruns: %d, errors: %d, tokens: %d in and %d out, cache hits: %d replies and %d tokens",
		&table, s.Runs, s.Errors, s.Usage.Prompt(), s.Usage.Output, s.CacheHits, s.Usage.CacheRead)
}

// Tokens spells a count of tokens briefly.
func Tokens(n int) string {
	switch {
	case n >= 1e6:
		return strings.TrimSuffix(fmt.Sprintf("%.1f", float64(n)/1e6), ".0") + "M"
	case n >= 1e4:
		return fmt.Sprintf("%.0fk", float64(n)/1e3)
	}
	return fmt.Sprint(n)
}

func elapsed(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%dms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}
