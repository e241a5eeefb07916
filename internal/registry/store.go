package registry

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
)

const (
	storeVersion = 1
	// maxLessons is how many are kept for a tool. A user may have several settings in use, in different shells.
	maxLessons = 8
	// maxRecordBytes is far more than that many lessons take.
	maxRecordBytes = 1_000_000

	// A failed probe is due again after firstRetry. Each further failure quadruples that, up to lastRetry.
	firstRetry = 2 * time.Minute
	lastRetry  = 24 * time.Hour
)

// record is the file that is kept for a tool.
type record struct {
	Version int `json:"version"`
	// Lessons has the newest first.
	Lessons []lesson `json:"lessons"`
}

// lesson is what probes have found for one state of a tool and its settings.
type lesson struct {
	Fingerprint string    `json:"fingerprint"`
	Time        time.Time `json:"time"`
	// Addresses are HOST:PORT. Those that a failed probe has contacted count too.
	Addresses []string `json:"addresses"`
	Complete  bool     `json:"complete"`
	// Failures counts the probes that have failed, and Problem is why the last did. It holds none of the
	// tool's output, which may show a password.
	Failures int    `json:"failures,omitempty"`
	Problem  string `json:"problem,omitempty"`
}

func (l lesson) isDue() bool {
	// A time in the future comes from a clock that has been put back since.
	isResting := l.Failures > 0 && time.Now().Before(l.retryTime()) && !l.Time.After(time.Now())
	return !l.Complete && !isResting
}

func (l lesson) retryTime() time.Time {
	pause := firstRetry
	for failures := 1; failures < l.Failures && pause < lastRetry; failures++ {
		pause *= 4
	}
	return l.Time.Add(min(pause, lastRetry))
}

// storeFolder holds a record, a lock and a folder to probe in for each tool. Commands cannot see it.
func storeFolder() string {
	return filepath.Join(paths.Data(), "registries")
}

// recordPath is not TOOL.json, since Yarn takes a yarn.json above its folder for a project's manifest.
func recordPath(tool string) string {
	return filepath.Join(storeFolder(), tool+"-hosts.json")
}

// readRecord returns an empty record in place of one that is missing or damaged, since it can be learned again.
func readRecord(tool string) record {
	var stored record
	data, err := paths.ReadFile(recordPath(tool), maxRecordBytes)
	if err != nil || json.Unmarshal(data, &stored) != nil {
		return record{Version: stored.Version} // A later format may fail to decode, but its version does not.
	}
	return stored
}

// newestLesson returns the stored lesson with the known one's fingerprint, unless the known one is newer.
func newestLesson(tool string, known lesson) lesson {
	stored := readRecord(tool)
	if stored.Version != storeVersion {
		return known
	}
	for _, candidate := range stored.Lessons {
		isFromTheFuture := candidate.Time.After(time.Now()) && !known.Time.IsZero()
		if candidate.Fingerprint == known.Fingerprint && candidate.Time.After(known.Time) && !isFromTheFuture {
			return candidate
		}
	}
	return known
}

// saveLesson puts a lesson in place of the one with its fingerprint. The caller holds the tool's lock.
func saveLesson(tool string, learned lesson) error {
	stored := readRecord(tool)
	if stored.Version > storeVersion {
		return fmt.Errorf("%s was written by a later bamboo", recordPath(tool))
	}

	others := slices.DeleteFunc(stored.Lessons, func(l lesson) bool { return l.Fingerprint == learned.Fingerprint })
	lessons := slices.Insert(others, 0, learned)
	lessons = lessons[:min(len(lessons), maxLessons)]
	data, err := json.MarshalIndent(record{Version: storeVersion, Lessons: lessons}, "", "  ")
	if err != nil {
		return err
	}
	return paths.WriteFile(recordPath(tool), append(data, '\n'))
}
