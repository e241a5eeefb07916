package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"
)

// attempt is how the agent did on one task.
type attempt struct {
	id     string
	passed bool
	// result is the task's line of the batch's output. It is empty if the batch ended before the task began.
	result    gjson.Result
	lostSteps int
}

// attemptAll has the agent do the tasks, and then checks each.
func attemptAll(o options, tasks []*task, dir string) ([]attempt, error) {
	results, err := runBatch(o, tasks, filepath.Join(dir, "results.jsonl"))
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}

	var attempts []attempt
	for _, t := range tasks {
		a := attempt{
			id:     t.ID,
			passed: t.runCheck(o.bamboo) == nil,
			result: gjson.GetBytes(results, fmt.Sprintf("..#(id==%q)", t.ID)),
		}
		if session := a.result.Get("session").Str; session != "" {
			journal, err := exec.Command(o.bamboo, "sessions", "export", session).Output()
			if err != nil {
				return nil, fmt.Errorf("cannot export the session of %s: %w", t.ID, err)
			}
			a.lostSteps = lostSteps(journal)
		}
		attempts = append(attempts, a)
	}
	return attempts, nil
}

// runBatch returns a line of JSON for each task.
func runBatch(o options, tasks []*task, resultsFile string) ([]byte, error) {
	var rows bytes.Buffer
	for _, t := range tasks {
		if err := json.NewEncoder(&rows).Encode(t); err != nil {
			return nil, err
		}
	}

	args := []string{"batch", "-", "--out", resultsFile, "--no-project-config"}
	if slices.ContainsFunc(tasks, func(t *task) bool { return t.needsRegistries }) {
		args = append(args, "--allow-host", "registries")
	}
	cmd := exec.Command(o.bamboo, append(args, o.flags...)...)
	cmd.Stdin = &rows
	cmd.Stderr = os.Stderr

	// Rows may fail, and the checks still decide. So the batch's error matters only if there are no results.
	batchErr := cmd.Run()
	results, err := os.ReadFile(resultsFile)
	if err != nil {
		return nil, fmt.Errorf("the batch did not start: %w", errors.Join(batchErr, err))
	}
	return results, nil
}

// lostSteps counts the replies in a journal that got nothing done because bamboo refused them: it sent the reply back,
// or answered each of its calls with an error of its own. A command that ran and failed is no refusal.
func lostSteps(journal []byte) int {
	replies := gjson.GetBytes(journal, `..#(message.role=="assistant")#.message`).Array()
	lost := 0
	for i, reply := range replies {
		calls := reply.Get("calls").Array()
		isAnswer := len(calls) == 0 && i == len(replies)-1
		gotThrough := slices.ContainsFunc(calls, func(call gjson.Result) bool { return !wasRefused(call, journal) })
		if !isAnswer && !gotThrough {
			lost++
		}
	}
	return lost
}

func wasRefused(call gjson.Result, journal []byte) bool {
	record := gjson.GetBytes(journal, fmt.Sprintf("..#(result.call_id==%q)", call.Get("id").Str))
	isCommand := slices.Contains([]string{"shell", "code_exec"}, call.Get("name").Str)
	ran := isCommand && record.Get("decision").Str == "allow"
	return record.Get("result.is_error").Bool() && !ran
}
