package journal

import (
	"math"
	"os"
	"slices"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/schedule"
)

// This file adds to summaries what the two ends of a journal may not tell.

// AddCosts sets the cost of each session. It reads the whole of any journal that does not end with its totals.
func AddCosts(sessions []Summary) {
	inParallel(len(sessions), func(i int) { sessions[i].CostUSD = sessions[i].readCost() })
}

func (s *Summary) readCost() *float64 {
	if s.totals != nil {
		return s.totals.costUSD()
	}
	if s.Status == StatusUnreadable {
		return nil
	}
	file, err := os.OpenFile(Path(s.ID), paths.ReadFlags, 0)
	if err != nil {
		return nil
	}
	defer file.Close()

	totals, _ := readTotals(file)
	return totals.costUSD()
}

// AddCronJobs names the job of each cron session whose journal does not, if the log of cron's runs still has it.
func AddCronJobs(sessions []Summary) error {
	lacksJob := func(session Summary) bool { return session.Origin == OriginCron && session.Job == "" }
	if !slices.ContainsFunc(sessions, lacksJob) {
		return nil
	}
	runs, err := schedule.Open().Runs("", math.MaxInt)
	if err != nil {
		return err
	}

	jobBySession := map[string]string{}
	for _, run := range runs {
		jobBySession[run.Session] = run.Job
	}
	for i, session := range sessions {
		if lacksJob(session) {
			sessions[i].Job = jobBySession[session.ID]
		}
	}
	return nil
}
