package schedule

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bamboo/bamboo/internal/event"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// clock drives a store with a time of its own.
type clock struct {
	t *testing.T
	Store
	now     time.Time
	running []*Run
}

func start(t *testing.T, at string, r Request, j Job) *clock {
	now, err := time.Parse(time.RFC3339, at)
	must(t, err)
	c := &clock{t: t, Store: Store{t.TempDir()}, now: now}
	j.Name, j.Prompt = "job", "work"
	j.When, err = r.Parse(now)
	must(t, err)
	must(t, c.Add(&j, now, func([]*Job) error { return nil }))
	return c
}

// pass moves the time on, and describes what a scheduler then records.
func (c *clock) pass(d time.Duration) string {
	c.now = c.now.Add(d)
	claims, err := c.Claim(c.now)
	must(c.t, err)
	var said []string
	for _, claim := range claims {
		r := claim.Run
		if said = append(said, strings.TrimSpace(fmt.Sprint(r.Status, " ", r.Slot.In(claim.Job.Location()).Format("02 15:04 -07 "), r.Message))); r.Status == Running {
			c.running = append(c.running, r)
		}
	}
	return strings.Join(said, "; ")
}

func (c *clock) finish() {
	for _, r := range c.running {
		must(c.t, r.Finish(event.NewResult(nil)))
	}
	c.running = nil
}

func (c *clock) expect(d time.Duration, want string) {
	c.t.Helper()
	if got := c.pass(d); got != want {
		c.t.Errorf("at %s: got %q, want %q", c.now, got, want)
	}
}

func TestClockChanges(t *testing.T) {
	for _, c := range []struct {
		from, zone, cron string
		halfHours        int
		want             string
	}{
		{"2027-03-13T12:00:00Z", "America/New_York", "30 2 * * *", 96, "14 03:00 -04, 15 02:30 -04"},
		{"2027-03-14T05:00:00Z", "America/New_York", "0,30 2,3 * * *", 10, "14 03:00 -04, 14 03:30 -04"},
		{"2027-11-06T12:00:00Z", "America/New_York", "30 1 * * *", 96, "07 01:30 -04, 08 01:30 -05"},
		{"2027-10-30T12:00:00Z", "Europe/Berlin", "30 2 * * 7", 96, "31 02:30 +02"},
		{"2027-11-07T04:30:00Z", "America/New_York", "0 * * * *", 6, "07 01:00 -04, 07 01:00 -05, 07 02:00 -05"},
		{"2040-12-30T12:00:00Z", "Europe/Paris", "0 9 * * *", 96, "31 09:00 +01, 01 09:00 +01"},
		{"2027-01-01T12:00:00Z", "UTC", "0 7 * * 3-7/4,sat-sun", 192, "02 07:00 +00, 03 07:00 +00"},
		{"2027-09-04T12:00:00Z", "America/Santiago", "@daily", 96, "05 01:00 -03, 06 00:00 -03"},
	} {
		clock := start(t, c.from, Request{Cron: c.cron, Zone: c.zone}, Job{})
		var runs []string
		for range c.halfHours {
			if said := clock.pass(30 * time.Minute); said != "" {
				runs = append(runs, strings.TrimPrefix(said, "running "))
			}
			clock.finish()
		}
		if got := strings.Join(runs, ", "); got != c.want {
			t.Errorf("%s in %s: got %s, want %s", c.cron, c.zone, got, c.want)
		}
	}
}

func TestADailyJobRunsOnceEachDay(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, zone := range []string{"America/New_York", "Europe/London", "Australia/Lord_Howe", "America/Santiago", "Africa/Cairo", "Asia/Kolkata"} {
		for range 10 {
			w := When{Cron: fmt.Sprint(random.IntN(60), random.IntN(4), " * * *"), Zone: zone}
			next := w.slots()
			for day, at := 1, time.Date(2026, 12, 31, 12, 0, 0, 0, w.Location()); day <= 365; day++ {
				if at = next(at); at.YearDay() != day {
					t.Fatalf("%s: day %d has its run at %s", w, day, at)
				}
			}
		}
	}
}

const noon = "2027-01-01T12:00:00Z"

var hourly = Request{Every: "1h", Zone: "UTC"}

func TestMissedSlots(t *testing.T) {
	c := start(t, noon, hourly, Job{})
	c.expect(5*time.Hour+30*time.Minute, "missed 01 13:00 +00 5 slots passed with no scheduler running")
	c.expect(30*time.Minute, "running 01 18:00 +00")
	start(t, noon, hourly, Job{Missed: Once}).expect(5*time.Hour+30*time.Minute, "missed 01 13:00 +00 4 slots passed with no scheduler running; running 01 17:00 +00")
	c = start(t, noon, Request{In: "1h", Zone: "UTC"}, Job{})
	c.expect(48*time.Hour, "running 01 13:00 +00")
	c.expect(48*time.Hour, "")

	c = start(t, noon, hourly, Job{})
	anyJob := func(*Job) error { return nil }
	must(t, c.Apply(Disable, "job", c.now, anyJob))
	c.expect(150*time.Minute, "")
	must(t, c.Apply(Enable, "job", c.now, anyJob))
	c.expect(30*time.Minute, "running 01 15:00 +00")
}

func TestOverlap(t *testing.T) {
	for policy, want := range map[string][3]string{
		Skip:  {"skipped 01 14:00 +00 the run before was still going", "", "running 01 15:00 +00"},
		Allow: {"running 01 14:00 +00", "", "running 01 15:00 +00"},
		Queue: {"", "running 01 14:00 +00", "running 01 15:00 +00"},
	} {
		c := start(t, noon, hourly, Job{Overlap: policy})
		c.expect(time.Hour, "running 01 13:00 +00")
		c.expect(0, "")
		c.expect(time.Hour, want[0])
		for _, said := range want[1:] {
			c.finish()
			c.expect(30*time.Minute, said)
		}
	}
}

func TestBadSchedules(t *testing.T) {
	for _, r := range []Request{{}, {Cron: "* * *"}, {Cron: "0 0 30 2 *"}, {Cron: "TZ=x"}, {Cron: "61 * * * *"}, {Every: "1h", In: "1h"}, {Every: "0s"}, {In: "-1h"}, {At: "2001-01-01"}, {At: "soon"}, {In: "1h", Zone: "Mars"}} {
		if w, err := r.Parse(time.Now()); err == nil {
			t.Errorf("%+v gives %s", r, w)
		}
	}
}

func TestFirstFormatOpens(t *testing.T) {
	s := Store{t.TempDir()}
	must(t, os.CopyFS(s.Dir, os.DirFS("../../testdata/ops-v1/cron")))
	j, err := s.Job("morning")
	must(t, err)
	runs, err := s.Runs("", 10)
	if must(t, err); j.String() != "30 7 * * 1-5 Europe/Paris" || !slices.Contains(j.Args, "--max-iterations=9") || len(runs) != 1 || !runs[0].Failed() {
		t.Errorf("%+v, %+v", j, runs)
	}
}
