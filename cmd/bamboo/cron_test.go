//go:build unix

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/modeltest"
	"github.com/bamboo/bamboo/internal/schedule"
)

func (r *rig) start(args ...string) *exec.Cmd {
	cmd := r.command(args...)
	must(r.t, cmd.Start())
	r.t.Cleanup(func() { _ = cmd.Wait() })
	return cmd
}

// awaitRuns returns the log once it has at least n runs with the status.
func (r *rig) awaitRuns(n int, status event.Status) (runs []schedule.Run) {
	r.t.Helper()
	must(r.t, eventually(func() bool {
		time.Sleep(100 * time.Millisecond)
		runs = nil
		must(r.t, json.Unmarshal([]byte(r.expect(0, "cron", "log", "-o", "json")), &runs))
		return len(slices.DeleteFunc(slices.Clone(runs), func(run schedule.Run) bool { return run.Status != status })) >= n
	}))
	return runs
}

func TestTwoSchedulersRunEachSlotOnce(t *testing.T) {
	t.Parallel()
	r, asked := newRig(t), atomic.Int64{}
	r.serve(func(*modeltest.Request) (modeltest.Turn, error) {
		asked.Add(1)
		return modeltest.Turn{Text: "done"}, nil
	})
	schedulers := []*exec.Cmd{r.start("cron", "serve"), r.start("cron", "serve")}
	r.expect(0, "cron", "add", "--name", "tick", "--every", "1s", "--overlap", "allow", "work")
	r.awaitRuns(3, event.StatusOK)
	r.expect(0, "cron", "disable", "tick")
	for _, s := range schedulers {
		must(t, s.Process.Signal(syscall.SIGTERM))
		must(t, s.Wait())
	}
	slots, ok := map[int64]bool{}, 0
	for _, run := range r.awaitRuns(3, event.StatusOK) {
		if slots[run.Slot.UnixMilli()] || run.Status == schedule.Running {
			t.Errorf("a slot is there twice, or was left running: %+v", run)
		}
		if slots[run.Slot.UnixMilli()] = true; run.Status == event.StatusOK && run.Session != "" && *run.CostUSD > 0 {
			ok++
		}
	}
	if ok < 3 || int(asked.Load()) > len(slots) {
		t.Errorf("%d slots, %d whole records and %d requests", len(slots), ok, asked.Load())
	}
}

func TestKilledSchedulerLeavesATrueRecord(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.serve(func(request *modeltest.Request) (modeltest.Turn, error) {
		if request.Number == 1 {
			return shell("echo up >started; sleep 600"), nil
		}
		return modeltest.Turn{Text: "done"}, nil
	})
	r.expect(0, "cron", "add", "--name", "tick", "--every", "1s", "--on-failure", `echo "$BAMBOO_JOB $BAMBOO_STATUS" >>told`, "work")
	first := r.start("cron", "serve")
	r.await("started")
	r.awaitRuns(1, schedule.Skipped)
	includes(t, r.expect(1, "cron", "run", "tick"), "running already")
	must(t, first.Process.Kill())
	runs := r.awaitRuns(1, event.StatusInterrupted)
	includes(t, r.expect(0, "sessions", "export", runs[len(runs)-1].Session), "sleep 600")
	r.start("cron", "serve")
	r.awaitRuns(1, event.StatusOK)
	r.await("told")
	if told, _ := os.ReadFile(r.dir + "/told"); strings.TrimSpace(string(told)) != "tick interrupted" {
		t.Errorf("--on-failure was told %q", told)
	}
}
