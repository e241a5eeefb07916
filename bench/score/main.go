// Command score has an agent do the tasks, with `bamboo batch`, and prints how many pass their checks.
//
//	score PATH-OF-BAMBOO [FLAG OF BATCH...]
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"text/tabwriter"

	"github.com/tidwall/gjson"
)

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, "usage: score PATH-OF-BAMBOO [FLAG OF BATCH...]")
		os.Exit(2)
	} else if err := score(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, "score:", err)
		os.Exit(1)
	}
}

func score(bamboo string, flags []string) error {
	dir, err := os.MkdirTemp("", "bamboo-score-")
	if err != nil {
		return err
	}
	tasks, err := unpack(dir)
	if err != nil {
		return err
	}
	var rows bytes.Buffer
	for _, t := range tasks {
		_ = json.NewEncoder(&rows).Encode(t) // strings, into memory
	}
	out := filepath.Join(dir, "results.jsonl")
	batch := exec.Command(bamboo, append([]string{"batch", "-", "--out", out, "-o", "json", "--no-project-config"}, flags...)...)
	batch.Stdin, batch.Stderr = &rows, os.Stderr
	summary, failure := batch.Output() // rows may fail, and the checks still decide
	results, err := os.ReadFile(out)
	if err != nil {
		return errors.Join(fmt.Errorf("the batch did not start: %w", failure), os.RemoveAll(dir))
	}
	table, passed := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0), 0
	fmt.Fprintln(table, "TASK\tCHECK\tENDED\tSTEPS\tSESSION")
	for _, t := range tasks {
		r, verdict := gjson.GetBytes(results, fmt.Sprintf("..#(id==%q)", t.ID)), "fail"
		if t.run(bamboo, "check.sh") == nil {
			verdict, passed = "pass", passed+1
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%.8s\n", t.ID, verdict, r.Get("stop_reason"), r.Get("iterations"), r.Get("session").Str)
	}
	s := gjson.ParseBytes(summary)
	fmt.Fprintf(table, "\n%d of %d with %s\ntokens: %s\ncost in dollars: %s\nthe work is kept in %s\n",
		passed, len(tasks), gjson.GetBytes(results, "model"), s.Get("usage|@ugly"), s.Get("cost_usd").Raw, dir)
	return table.Flush()
}
