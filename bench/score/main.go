// Command score has an agent do a set of tasks, with `bamboo batch`, and prints how many pass their checks, and at
// what price. docs/scoring.md describes it.
//
//	score [-set CLONE] [-tasks PATTERN,...] [-reference] PATH-OF-BAMBOO [FLAG OF BATCH...]
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// options are what the command line says.
type options struct {
	set       string
	tasks     string
	reference bool
	bamboo    string
	flags     []string
}

func main() {
	var o options
	flag.StringVar(&o.set, "set", "", "take the tasks from a `CLONE` of QuixBugs or of Aider's polyglot benchmark")
	flag.StringVar(&o.tasks, "tasks", "", "do only the tasks that match these `PATTERNS`, such as gcd,go/*")
	flag.BoolVar(&o.reference, "reference", false, "ask no model, and check that each task's own answer passes")
	flag.Parse()
	if flag.NArg() == 0 {
		fmt.Fprintln(os.Stderr, "usage: score [OPTION...] PATH-OF-BAMBOO [FLAG OF BATCH...]")
		flag.PrintDefaults()
		os.Exit(2)
	}
	o.bamboo = flag.Arg(0)
	o.flags = flag.Args()[1:]

	if err := score(o, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "score:", err)
		os.Exit(1)
	}
}

func score(o options, out io.Writer) error {
	tasks, err := loadSet(o.set)
	if err != nil {
		return err
	}
	tasks, err = choose(tasks, o.tasks)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "bamboo-score-")
	if err != nil {
		return err
	}
	for _, t := range tasks {
		if err := t.unpack(dir); err != nil {
			return errors.Join(err, os.RemoveAll(dir))
		}
	}

	if o.reference {
		return errors.Join(checkReferences(o.bamboo, tasks, out), os.RemoveAll(dir))
	}
	attempts, err := attemptAll(o, tasks, dir)
	if err != nil {
		return err
	}
	return report(out, attempts, dir)
}

// loadSet returns the tasks in a clone, or bamboo's own if there is none.
func loadSet(dir string) ([]*task, error) {
	if dir == "" {
		return ownTasks()
	}
	for _, load := range []func(fs.FS) ([]*task, error){quixBugsTasks, polyglotTasks} {
		tasks, err := load(os.DirFS(dir))
		if err != nil || len(tasks) > 0 {
			return tasks, err
		}
	}
	return nil, fmt.Errorf("%s has no tasks; name the top folder of a clone of jkoppel/QuixBugs or of "+
		"Aider-AI/polyglot-benchmark", dir)
}

// choose returns the tasks that match any of a list of patterns, or all of them if that is empty.
func choose(tasks []*task, patterns string) ([]*task, error) {
	if patterns == "" {
		return tasks, nil
	}
	chosen := map[*task]bool{}
	for pattern := range strings.SplitSeq(patterns, ",") {
		found := false
		for _, t := range tasks {
			if matches, _ := path.Match(strings.TrimSpace(pattern), t.ID); matches {
				chosen[t] = true
				found = true
			}
		}
		if !found {
			return nil, fmt.Errorf("no task matches %q; their names are like %s", pattern, tasks[0].ID)
		}
	}
	return slices.DeleteFunc(tasks, func(t *task) bool { return !chosen[t] }), nil
}

// checkReferences shows whether this machine can score the tasks: each check must fail at first, and pass with the
// task's own answer.
func checkReferences(bamboo string, tasks []*task, out io.Writer) error {
	unfit := 0
	for _, t := range tasks {
		if err := checkReference(bamboo, t); err != nil {
			fmt.Fprintf(out, "%s: %v\n", t.ID, err)
			unfit++
		}
	}
	if unfit > 0 {
		return fmt.Errorf("%d of %d tasks cannot be scored here", unfit, len(tasks))
	}
	_, err := fmt.Fprintf(out, "all %d tasks fail at first, and pass with their answers\n", len(tasks))
	return err
}

func checkReference(bamboo string, t *task) error {
	if err := t.runCheck(bamboo); err == nil {
		return errors.New("the check passes before anything is done")
	}
	if err := t.solve(bamboo); err != nil {
		return err
	}
	return t.runCheck(bamboo)
}
