package atif

import (
	"strings"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/version"
)

// Export returns the trajectory of a saved session, with those of its sub-agents inside it. Images are saved in
// imageDir and referred to by that path, unless it is empty.
func Export(id, imageDir string) (*Trajectory, error) {
	e := exporter{imageDir: imageDir, sessions: sync.OnceValues(journal.List), exported: map[string]bool{}}
	return e.export(id)
}

type exporter struct {
	imageDir string
	// sessions lists the store, which only a session that may have sub-agents needs.
	sessions func() ([]journal.Summary, error)
	exported map[string]bool
}

func (e *exporter) export(id string) (*Trajectory, error) {
	e.exported[id] = true
	trajectory := &Trajectory{
		SchemaVersion: schemaVersion,
		SessionID:     id,
		TrajectoryID:  id,
		Agent:         agent{Name: "bamboo", Version: version.String()},
		Extra:         trajectoryExtra{Turns: []*turn{}},
	}
	b := builder{trajectory: trajectory, imageDir: e.imageDir}
	torn, err := journal.ReadRecords(id, b.apply)
	if err != nil {
		return nil, err
	}
	b.claimLeftovers("discarded")
	if len(trajectory.Steps) == 0 {
		b.addStep(fromSystem, time.Time{}, nil) // The format needs one.
	}
	if torn {
		trajectory.note("The journal's last record is half written, and is left out.")
	}

	if err := trajectory.addTotals(); err != nil {
		return nil, err
	}
	return trajectory, e.addSubAgents(trajectory, b.spenders)
}

func (t *Trajectory) addTotals() error {
	spent, unrecorded, err := journal.ReadSpend(t.SessionID)
	if err != nil {
		return err
	}
	total := metricsOf(spent)
	t.FinalMetrics = finalMetrics{
		PromptTokens:     total.PromptTokens,
		CompletionTokens: total.CompletionTokens,
		CachedTokens:     total.CachedTokens,
		CostUSD:          total.CostUSD,
		Steps:            len(t.Steps),
		Extra:            total.Extra,
	}
	if unrecorded {
		t.note("A turn was killed before it recorded its tokens, so the totals lack them.")
	}
	return nil
}

func (t *Trajectory) note(sentence string) { t.Notes = strings.TrimSpace(t.Notes + " " + sentence) }
