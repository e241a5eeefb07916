package journal

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
)

// Grouping is what the rows of a report stand for.
type Grouping string

// The groupings. Days are those of the local time.
const (
	ByDay    Grouping = "day"
	ByModel  Grouping = "model"
	ByJob    Grouping = "job"
	ByFolder Grouping = "folder"
)

// Query asks for what was spent at or after a time, of which zero is the beginning.
type Query struct {
	Since time.Time
	By    Grouping
}

// Report is what the saved sessions have spent. A sub-agent's replies count once.
type Report struct {
	// Rows are in order of days, or else the dearest first.
	Rows  []Row
	Total Share

	// These are the ids of the sessions that may have spent more than was counted.
	Unreadable []string
	Damaged    []string
	Unrecorded []string
	Running    []string
}

// Row is the share of one day, model, job or folder.
type Row struct {
	Key string
	Share
}

// Run adds up the given sessions.
func (q Query) Run(sessions []Summary) *Report {
	accounts := make([]account, len(sessions))
	inParallel(len(sessions), func(i int) { accounts[i] = q.accountOf(&sessions[i]) })

	report := &Report{}
	shares := map[string]Share{}
	for i, account := range accounts {
		for key, share := range account.shares {
			shares[key] = shares[key].plus(share)
		}
		report.Total = report.Total.plus(account.whole)
		report.noteGaps(&sessions[i], account.gaps)
	}

	for _, key := range slices.Sorted(maps.Keys(shares)) {
		report.Rows = append(report.Rows, Row{Key: key, Share: shares[key]})
	}
	if q.By != ByDay {
		slices.SortStableFunc(report.Rows, dearestFirst)
	}
	return report
}

func dearestFirst(a, b Row) int {
	return cmp.Or(cmp.Compare(b.KnownCostUSD, a.KnownCostUSD), cmp.Compare(b.Usage.Total(), a.Usage.Total()))
}

func (r *Report) noteGaps(session *Summary, missing gaps) {
	running := session.Status == StatusRunning
	switch {
	case session.Status == StatusUnreadable:
		r.Unreadable = append(r.Unreadable, session.ID)
	case missing.damaged, missing.torn && !running:
		r.Damaged = append(r.Damaged, session.ID)
	case running:
		r.Running = append(r.Running, session.ID)
	case missing.unrecorded:
		r.Unrecorded = append(r.Unrecorded, session.ID)
	}
}

// account is one session's part of a report.
type account struct {
	shares map[string]Share
	whole  Share
	gaps   gaps
}

func (q Query) accountOf(session *Summary) account {
	if session.Status == StatusUnreadable {
		return account{}
	}
	if shares, ok := q.sharesFromTotals(session); ok {
		return account{shares: shares, whole: session.totals.own(), gaps: gaps{unrecorded: session.totals.Unrecorded}}
	}

	file, err := os.OpenFile(Path(session.ID), paths.ReadFlags, 0)
	if err != nil {
		return account{gaps: gaps{damaged: true}}
	}
	defer file.Close()

	byKey := newBreakdown()
	missing := readCharges(file, func(next charge) {
		if !next.forParent && !next.time.Before(q.Since) {
			byKey.add(q.keyOf(session, next), next)
		}
	})
	return account{shares: byKey.shares, whole: byKey.whole, gaps: missing}
}

// sharesFromTotals answers from the session's last record. It cannot if that has no totals, or if they
// would have to be split.
func (q Query) sharesFromTotals(session *Summary) (shares map[string]Share, ok bool) {
	totals := session.totals
	switch {
	case totals == nil, session.Created.Before(q.Since):
		return nil, false
	case q.By == ByModel, totals.Runs == 0:
		return totals.Models, true
	case q.By == ByDay && dayOf(session.Created) != dayOf(session.ended):
		return nil, false
	case q.By == ByFolder && totals.Folder == "":
		return nil, false
	}
	key := q.keyOf(session, charge{time: session.ended, folder: totals.Folder})
	return map[string]Share{key: totals.own()}, true
}

func (q Query) keyOf(session *Summary, spent charge) string {
	switch q.By {
	case ByModel:
		return spent.model
	case ByFolder:
		return spent.folder
	case ByJob:
		if session.Job == "" && session.Origin != "" {
			return "(" + session.Origin + ")"
		}
		return session.Job
	default:
		return dayOf(spent.time)
	}
}

func dayOf(moment time.Time) string { return moment.Local().Format(time.DateOnly) }
