package schedule

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
)

const spendingFolder = "spending"

// day is what the jobs of a file have spent between two midnights of this machine's.
type day struct {
	Version int     `json:"version"`
	CostUSD float64 `json:"cost_usd"`
	// TurnedAway names the jobs that the limit has kept from running.
	TurnedAway []string `json:"turned_away,omitempty"`
}

func dayOf(t time.Time) string { return t.Local().Format(time.DateOnly) }

func (s Served) dayPath(t time.Time) string {
	return filepath.Join(s.Dir, spendingFolder, dayOf(t)+".json")
}

func (s Served) readDay(now time.Time) (day, error) {
	today := day{Version: Version}
	err := paths.ReadVersioned(s.dayPath(now), &today, &today.Version, Version)
	if errors.Is(err, fs.ErrNotExist) {
		return today, nil
	}
	return today, err
}

func (s Served) changeDay(now time.Time, change func(*day)) error {
	// It has a lock of its own, so that a reply waits for no event.
	unlock, err := servedAt(filepath.Join(s.Dir, spendingFolder)).lock()
	if err != nil {
		return err
	}
	defer unlock()

	today, err := s.readDay(now)
	if err != nil {
		return err
	}
	change(&today)
	return paths.WriteDurably(s.dayPath(now), append(llm.JSON(today), '\n'))
}

// SpentToday returns what has been charged to any [Allowance] of the store since midnight.
func (s Served) SpentToday() (float64, error) {
	today, err := s.readDay(time.Now())
	return today.CostUSD, err
}

// TurnAway notes that the day's limit has kept a job from running, and reports whether that is news.
func (s Served) TurnAway(job string, now time.Time) (isFirst bool, err error) {
	err = s.changeDay(now, func(today *day) {
		isFirst = !slices.Contains(today.TurnedAway, job)
		if isFirst {
			today.TurnedAway = append(today.TurnedAway, job)
		}
	})
	return isFirst, err
}

func (s Served) forgetEarlierDays(now time.Time) {
	for _, path := range filesIn(filepath.Join(s.Dir, spendingFolder), ".json") {
		if path < s.dayPath(now) {
			_ = os.Remove(path) // One that stays is never read.
		}
	}
}

// Allowance holds a run to the day's limit. Each reply is charged on disk as it comes, so that neither a kill nor the
// runs beside this one can get past the limit.
type Allowance struct {
	Store Served
	// MaxCost is zero if spending is only to be counted.
	MaxCost float64

	mu sync.Mutex
	// fault is why a reply could not be charged.
	fault error
}

// Charge adds to today's spending.
func (a *Allowance) Charge(usd float64) {
	if usd == 0 {
		return
	}
	err := a.Store.changeDay(time.Now(), func(today *day) { today.CostUSD = llm.RoundCost(today.CostUSD + usd) })
	if err != nil {
		a.mu.Lock()
		a.fault = err
		a.mu.Unlock()
	}
}

// IsLimited reports whether there is a limit.
func (a *Allowance) IsLimited() bool { return a.MaxCost > 0 }

// Left returns what remains of today's limit, or the error that stops a run if nothing does.
func (a *Allowance) Left() (float64, error) {
	spent, err := a.Store.SpentToday()
	a.mu.Lock()
	err = errors.Join(err, a.fault)
	a.mu.Unlock()
	if err != nil {
		return 0, fmt.Errorf("cannot keep to daily_cost_usd: %w", err)
	}

	if spent >= a.MaxCost {
		return 0, &event.Stop{
			Reason: event.ReasonCost,
			Message: fmt.Sprintf("the jobs have spent $%.4f of today's $%g; raise daily_cost_usd, or wait for midnight",
				spent, a.MaxCost),
		}
	}
	return llm.RoundCost(a.MaxCost - spent), nil
}
