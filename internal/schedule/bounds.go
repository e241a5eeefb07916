package schedule

import (
	"path/filepath"
	"slices"

	"github.com/bamboo/bamboo/internal/paths"
)

// Bounds are what a file of jobs imposes on each of its runs. The store has them for a process that goes on with a
// paused run, and that may lack the variables which it would take to read the file.
type Bounds struct {
	Version int `json:"version"`
	// DailyCostUSD is zero if there is no limit.
	DailyCostUSD float64 `json:"daily_cost_usd,omitempty"`
	// Free names the jobs that ask no model, which that limit does not stop.
	Free []string `json:"free,omitempty"`
	// Protect lists the files that configure any job, so that none can give itself or another more rights.
	Protect []string `json:"protect"`
	// SecretVariables are those from which the file takes its secrets.
	SecretVariables []string `json:"secret_variables,omitempty"`
}

func (s Served) boundsPath() string { return filepath.Join(s.Dir, "bounds.json") }

// SetBounds stores those of the file as it is now.
func (s Served) SetBounds(bounds Bounds) error {
	bounds.Version = Version
	return writeJSON(s.boundsPath(), bounds)
}

// Bounds returns those that were set last.
func (s Served) Bounds() (Bounds, error) {
	var bounds Bounds
	err := paths.ReadVersioned(s.boundsPath(), &bounds, &bounds.Version, Version)
	return bounds, err
}

// CheckAllowance returns the error that would stop a run of the job at once, since the day's money is spent.
func (s Served) CheckAllowance(bounds Bounds, job string) error {
	if bounds.DailyCostUSD == 0 || slices.Contains(bounds.Free, job) {
		return nil
	}
	allowance := Allowance{Store: s, MaxCost: bounds.DailyCostUSD}
	_, err := allowance.Left()
	return err
}
