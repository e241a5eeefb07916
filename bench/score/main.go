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
	}
	if err := score(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, "score:", err)
		os.Exit(1)
	}
}

func score(bamboo string, flags []string) error {
	dir, err := os.MkdirTemp("", "bamboo-score-")
	if err != nil {
		return err
	}
	tasks, err := unpackAll(dir)
	if err != nil {
		return err
	}

	batch, err := runBatch(bamboo, flags, tasks, filepath.Join(dir, "results.jsonl"))
	if err != nil {
		return errors.Join(err, os.RemoveAll(dir))
	}

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "TASK\tCHECK\tENDED\tSTEPS\tSESSION")
	passed := 0
	for _, t := range tasks {
		verdict := "fail"
		if err := t.run(bamboo, "check.sh"); err == nil {
			verdict = "pass"
			passed++
		}
		result := gjson.GetBytes(batch.results, fmt.Sprintf("..#(id==%q)", t.ID))
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%.8s\n",
			t.ID, verdict, result.Get("stop_reason"), result.Get("iterations"), result.Get("session").Str)
	}

	fmt.Fprintf(table, "\n%d of %d with %s\n", passed, len(tasks), gjson.GetBytes(batch.results, "model"))
	fmt.Fprintf(table, "tokens: %s\n", gjson.GetBytes(batch.summary, "usage|@ugly"))
	fmt.Fprintf(table, "cost in dollars: %s\n", gjson.GetBytes(batch.summary, "cost_usd").Raw)
	fmt.Fprintf(table, "the work is kept in %s\n", dir)
	return table.Flush()
}

// batchOutput is what `bamboo batch` wrote: one JSON object in all, and a line of JSON for each row.
type batchOutput struct {
	summary []byte
	results []byte
}

func runBatch(bamboo string, flags []string, tasks []*task, resultsFile string) (batchOutput, error) {
	var rows bytes.Buffer
	for _, t := range tasks {
		if err := json.NewEncoder(&rows).Encode(t); err != nil {
			return batchOutput{}, err
		}
	}

	args := []string{"batch", "-", "--out", resultsFile, "-o", "json", "--no-project-config"}
	cmd := exec.Command(bamboo, append(args, flags...)...)
	cmd.Stdin = &rows
	cmd.Stderr = os.Stderr

	// Rows may fail, and the checks still decide. So the batch's error matters only if there are no results.
	summary, batchErr := cmd.Output()
	results, err := os.ReadFile(resultsFile)
	if err != nil {
		return batchOutput{}, fmt.Errorf("the batch did not start: %w", errors.Join(batchErr, err))
	}
	return batchOutput{summary: summary, results: results}, nil
}
