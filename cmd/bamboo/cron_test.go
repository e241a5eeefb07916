//go:build unix

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/modeltest"
	"github.com/bamboo/bamboo/internal/schedule"
)

// cronLog returns the runs of all jobs, the newest first.
func (r *rig) cronLog() []schedule.Run {
	r.t.Helper()
	var runs []schedule.Run
	must(r.t, json.Unmarshal([]byte(r.expect(0, "cron", "log", "-o", "json")), &runs))
	return runs
}

// awaitRuns returns the log once it has at least n runs with the status.
func (r *rig) awaitRuns(n int, status event.Status) []schedule.Run {
	r.t.Helper()
	var runs []schedule.Run
	must(r.t, eventually(func() bool {
		time.Sleep(100 * time.Millisecond) // Each look starts a process.
		runs = r.cronLog()

		found := 0
		for _, run := range runs {
			if run.Status == status {
				found++
			}
		}
		return found >= n
	}))
	return runs
}

func TestTwoSchedulersRunEachSlotOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var requests atomic.Int64
	r.serve(func(*modeltest.Request) (modeltest.Turn, error) {
		requests.Add(1)
		return modeltest.Turn{Text: "done"}, nil
	})

	schedulers := []*exec.Cmd{r.start("cron", "serve"), r.start("cron", "serve")}
	r.expect(0, "cron", "add", "--name", "tick", "--every", "1s", "--overlap", "allow", "work")
	r.awaitRuns(3, event.StatusOK)
	r.expect(0, "cron", "disable", "tick")
	for _, scheduler := range schedulers {
		must(t, scheduler.Process.Signal(syscall.SIGTERM))
		must(t, scheduler.Wait())
	}

	slots := map[int64]bool{}
	wholeRecords := 0
	for _, run := range r.cronLog() {
		slot := run.Slot.UnixMilli()
		if slots[slot] {
			t.Errorf("a slot is there twice: %+v", run)
		}
		slots[slot] = true

		if run.Status == schedule.Running {
			t.Errorf("a slot was left running: %+v", run)
		}
		if run.Status == event.StatusOK && run.Session != "" && *run.CostUSD > 0 {
			wholeRecords++
		}
	}
	if wholeRecords < 3 || int(requests.Load()) > len(slots) {
		t.Errorf("%d slots, %d whole records and %d requests", len(slots), wholeRecords, requests.Load())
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
	const onFailure = `echo "$BAMBOO_JOB $BAMBOO_STATUS" >>told`
	r.expect(0, "cron", "add", "--name", "tick", "--every", "1s", "--on-failure", onFailure, "work")

	scheduler := r.start("cron", "serve")
	r.await("started")
	r.awaitRuns(1, schedule.Skipped)
	includes(t, r.expect(1, "cron", "run", "tick"), "running already")

	must(t, scheduler.Process.Kill())
	runs := r.awaitRuns(1, event.StatusInterrupted)
	oldest := runs[len(runs)-1]
	includes(t, r.expect(0, "sessions", "export", oldest.Session), "sleep 600")

	// The next scheduler reports the failure, once.
	r.start("cron", "serve")
	r.awaitRuns(1, event.StatusOK)
	if told := r.await("told"); told != "tick interrupted" {
		t.Errorf("--on-failure was told %q", told)
	}
}

func TestAMissedSlotAlertsAndAFailedAlertIsLogged(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	store := filepath.Join(r.useDataFolder(), "cron", "jobs.json")
	const onFailure = `echo "$BAMBOO_STATUS: $BAMBOO_MESSAGE" >>told; echo "refused $ANTHROPIC_API_KEY" >&2; exit 7`
	r.expect(0, "cron", "add", "--name", "tick", "--every", "1h", "--on-failure", onFailure, "work")

	// The job is made two and a half hours old.
	jobs, err := os.ReadFile(store)
	must(t, err)
	then := time.Now().Add(-150 * time.Minute).UTC().Format(time.RFC3339)
	jobs = regexp.MustCompile(`("(?:at|created|done)": ?)"[^"]*"`).ReplaceAll(jobs, []byte(`$1"`+then+`"`))
	must(t, os.WriteFile(store, jobs, 0o600))

	scheduler := r.start("cron", "serve")
	r.await("told")
	must(t, scheduler.Process.Signal(syscall.SIGTERM))
	must(t, scheduler.Wait())
	if told := r.await("told"); told != "missed: 2 slots passed with no scheduler running" {
		t.Errorf("--on-failure was told %q", told)
	}

	const how = "exit code 7: refused [redacted]"
	if runs := r.cronLog(); len(runs) != 1 || runs[0].Status != schedule.Missed || runs[0].OnFailureError != how {
		t.Errorf("the log has %+v", runs)
	}
	includes(t, r.expect(0, "cron", "log"), "[--on-failure failed: "+how+"]")

	// The run's own exit code stands.
	r.serveTurns(giveUp("no data"))
	includes(t, r.expect(5, "cron", "run", "tick"), "its --on-failure command failed: "+how)
	includes(t, r.expect(0, "cron", "log", "-n", "1"), "no data [--on-failure failed: "+how+"]")
}
