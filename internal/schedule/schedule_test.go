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
	"github.com/bamboo/bamboo/internal/profile"
)

const noon = "2027-01-01T12:00:00Z"

var hourly = WhenSpec{Every: "1h", Zone: "UTC"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scheduler drives a store that has one job, with a time of its own.
type scheduler struct {
	t       *testing.T
	store   Store
	now     time.Time
	running []*Run
}

// newScheduler adds a job, with the given schedule and policies, to a new store at the given time.
func newScheduler(t *testing.T, at string, request WhenSpec, job Job) *scheduler {
	t.Helper()
	now, err := time.Parse(time.RFC3339, at)
	must(t, err)
	job.Name = "job"
	job.Prompt = "work"
	job.When, err = request.Parse(now)
	must(t, err)

	store := Store{Dir: t.TempDir()}
	must(t, store.Add(&job, now, func([]*Job) error { return nil }))
	return &scheduler{t: t, store: store, now: now}
}

// advance moves the time on, and describes the runs that are then recorded.
func (s *scheduler) advance(elapsed time.Duration) string {
	s.t.Helper()
	s.now = s.now.Add(elapsed)
	claims, err := s.store.ClaimDue(s.now)
	must(s.t, err)

	var descriptions []string
	for _, claim := range claims {
		run := claim.Run
		slot := run.Slot.In(claim.Job.Location()).Format("02 15:04 -07")
		description := fmt.Sprintf("%s %s %s", run.Status, slot, run.Message)
		descriptions = append(descriptions, strings.TrimSpace(description))
		if run.Status == Running {
			s.running = append(s.running, run)
		}
	}
	return strings.Join(descriptions, "; ")
}

func (s *scheduler) expectAfter(elapsed time.Duration, want string) {
	s.t.Helper()
	if got := s.advance(elapsed); got != want {
		s.t.Errorf("at %s: got %q, want %q", s.now, got, want)
	}
}

func (s *scheduler) finishRuns() {
	s.t.Helper()
	for _, run := range s.running {
		must(s.t, run.Finish(event.NewResult(nil)))
	}
	s.running = nil
}

func (s *scheduler) apply(change Change) {
	s.t.Helper()
	must(s.t, s.store.Apply(change, "job", s.now, func(*Job) error { return nil }))
}

func TestClockChanges(t *testing.T) {
	tests := []struct {
		name      string
		from      string
		request   WhenSpec
		halfHours int
		want      string
	}{
		{
			name:      "a slot in a skipped hour runs at its end",
			from:      "2027-03-13T12:00:00Z",
			request:   WhenSpec{Cron: "30 2 * * *", Zone: "America/New_York"},
			halfHours: 96,
			want:      "14 03:00 -04, 15 02:30 -04",
		},
		{
			name:      "slots in a skipped hour merge with the one at its end",
			from:      "2027-03-14T05:00:00Z",
			request:   WhenSpec{Cron: "0,30 2,3 * * *", Zone: "America/New_York"},
			halfHours: 10,
			want:      "14 03:00 -04, 14 03:30 -04",
		},
		{
			name:      "a slot in a repeated hour runs once",
			from:      "2027-11-06T12:00:00Z",
			request:   WhenSpec{Cron: "30 1 * * *", Zone: "America/New_York"},
			halfHours: 96,
			want:      "07 01:30 -04, 08 01:30 -05",
		},
		{
			name:      "a repeated hour east of Greenwich, on a Sunday written as 7",
			from:      "2027-10-30T12:00:00Z",
			request:   WhenSpec{Cron: "30 2 * * 7", Zone: "Europe/Berlin"},
			halfHours: 96,
			want:      "31 02:30 +02",
		},
		{
			name:      "an hourly job runs in both passes of a repeated hour",
			from:      "2027-11-07T04:30:00Z",
			request:   WhenSpec{Cron: "0 * * * *", Zone: "America/New_York"},
			halfHours: 6,
			want:      "07 01:00 -04, 07 01:00 -05, 07 02:00 -05",
		},
		{
			name:      "the last day of a leap year",
			from:      "2040-12-30T12:00:00Z",
			request:   WhenSpec{Cron: "0 9 * * *", Zone: "Europe/Paris"},
			halfHours: 96,
			want:      "31 09:00 +01, 01 09:00 +01",
		},
		{
			name:      "ranges that end on Sunday",
			from:      "2027-01-01T12:00:00Z",
			request:   WhenSpec{Cron: "0 7 * * 3-7/4,sat-sun", Zone: "UTC"},
			halfHours: 192,
			want:      "02 07:00 +00, 03 07:00 +00",
		},
		{
			name:      "a skipped midnight",
			from:      "2027-09-04T12:00:00Z",
			request:   WhenSpec{Cron: "@daily", Zone: "America/Santiago"},
			halfHours: 96,
			want:      "05 01:00 -03, 06 00:00 -03",
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			s := newScheduler(t, test.from, test.request, Job{})
			var runs []string
			for range test.halfHours {
				if recorded := s.advance(30 * time.Minute); recorded != "" {
					runs = append(runs, strings.TrimPrefix(recorded, "running "))
				}
				s.finishRuns()
			}
			if got := strings.Join(runs, ", "); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}

func TestADailyJobRunsOnceEachDay(t *testing.T) {
	zones := []string{
		"America/New_York", "Europe/London", "Australia/Lord_Howe",
		"America/Santiago", "Africa/Cairo", "Asia/Kolkata",
	}
	random := rand.New(rand.NewPCG(3, 4))
	for _, zone := range zones {
		for range 10 {
			minute := random.IntN(60)
			hour := random.IntN(4) // Clocks change in the small hours.
			when := When{Cron: fmt.Sprintf("%d %d * * *", minute, hour), Zone: zone}

			slots := when.timetable()
			slot := time.Date(2026, 12, 31, 12, 0, 0, 0, when.Location())
			for day := 1; day <= 365; day++ {
				slot = slots.next(slot)
				if slot.YearDay() != day {
					t.Fatalf("%s: day %d has its run at %s", when, day, slot)
				}
			}
		}
	}
}

func TestMissedSlots(t *testing.T) {
	t.Run("are skipped by default", func(t *testing.T) {
		s := newScheduler(t, noon, hourly, Job{})
		s.expectAfter(5*time.Hour+30*time.Minute, "missed 01 13:00 +00 5 slots passed with no scheduler running")
		s.expectAfter(30*time.Minute, "running 01 18:00 +00")
	})

	t.Run("can run once for all", func(t *testing.T) {
		s := newScheduler(t, noon, hourly, Job{Missed: Once})
		s.expectAfter(5*time.Hour+30*time.Minute,
			"missed 01 13:00 +00 4 slots passed with no scheduler running; running 01 17:00 +00")
	})

	t.Run("run late in a job that has only one", func(t *testing.T) {
		s := newScheduler(t, noon, WhenSpec{In: "1h", Zone: "UTC"}, Job{})
		s.expectAfter(48*time.Hour, "running 01 13:00 +00")
		s.expectAfter(48*time.Hour, "")
	})

	t.Run("do not include those of a disabled job", func(t *testing.T) {
		s := newScheduler(t, noon, hourly, Job{})
		s.apply(Disable)
		s.expectAfter(150*time.Minute, "")
		s.apply(Enable)
		s.expectAfter(30*time.Minute, "running 01 15:00 +00")
	})
}

func TestOverlap(t *testing.T) {
	tests := []struct {
		overlap      string
		whileRunning string
		afterItEnds  string
	}{
		{overlap: Skip, whileRunning: "skipped 01 14:00 +00 the run before was still going"},
		{overlap: Allow, whileRunning: "running 01 14:00 +00"},
		{overlap: Queue, afterItEnds: "running 01 14:00 +00"},
	}
	for _, test := range tests {
		t.Run(test.overlap, func(t *testing.T) {
			s := newScheduler(t, noon, hourly, Job{Overlap: test.overlap})
			s.expectAfter(time.Hour, "running 01 13:00 +00")
			s.expectAfter(0, "")
			s.expectAfter(time.Hour, test.whileRunning)
			s.finishRuns()
			s.expectAfter(30*time.Minute, test.afterItEnds)
			s.finishRuns()
			s.expectAfter(30*time.Minute, "running 01 15:00 +00")
		})
	}
}

func TestBadSchedules(t *testing.T) {
	requests := []WhenSpec{
		{},
		{Cron: "* * *"},
		{Cron: "0 0 30 2 *"},
		{Cron: "TZ=x"},
		{Cron: "61 * * * *"},
		{Every: "1h", In: "1h"},
		{Every: "0s"},
		{In: "-1h"},
		{At: "2001-01-01"},
		{At: "soon"},
		{In: "1h", Zone: "Mars"},
	}
	for _, request := range requests {
		if when, err := request.Parse(time.Now()); err == nil {
			t.Errorf("%+v gives %s", request, when)
		}
	}
}

func TestFirstFormatOpens(t *testing.T) {
	store := Store{Dir: t.TempDir()}
	must(t, os.CopyFS(store.Dir, os.DirFS("../../testdata/ops-v1/cron")))

	job, err := store.Job("morning")
	must(t, err)
	if job.String() != "30 7 * * 1-5 Europe/Paris" || !slices.Contains(job.Args, "--max-iterations=9") {
		t.Errorf("the job has the schedule %s and the arguments %q", job, job.Args)
	}

	runs, err := store.Runs("", 10)
	must(t, err)
	if len(runs) != 1 || !runs[0].Failed() {
		t.Errorf("got the runs %+v, want one that failed", runs)
	}
}

func TestSecondFormatOpens(t *testing.T) {
	job, err := Store{Dir: "../../testdata/jobs-v2"}.Job("nightly")
	must(t, err)
	if rights := job.Rights; rights.MaxMemory != 1<<30 || rights.MaxProcesses != 200 || !rights.Allow[0].Foreign {
		t.Errorf("the job has the rights %+v", rights)
	}
}

func TestOnlyJobsWithNewerGuardsShutOutAnOlderBamboo(t *testing.T) {
	for _, c := range []struct {
		rights  *profile.Rights
		version int
	}{
		{rights: nil, version: 1},
		{rights: &profile.Rights{Allow: []profile.StoredRule{{Text: "edit(**)"}}}, version: 1},
		{rights: &profile.Rights{Allow: []profile.StoredRule{{Text: "edit(**)", Foreign: true}}}, version: 2},
		{rights: &profile.Rights{MaxMemory: 1 << 30}, version: 2},
		{rights: &profile.Rights{MaxProcesses: 200}, version: 2},
	} {
		store := Store{Dir: t.TempDir()}
		job := &Job{Name: "job", Prompt: "go", Rights: c.rights}
		must(t, store.Add(job, time.Now(), func([]*Job) error { return nil }))

		content, err := os.ReadFile(store.jobsPath())
		must(t, err)
		if !strings.Contains(string(content), fmt.Sprintf(`"version": %d,`, c.version)) {
			t.Errorf("want version %d, got %s", c.version, content)
		}
	}
}
