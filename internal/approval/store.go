package approval

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
)

const (
	// Version is the format of a run that has paused at a call.
	Version = 1
	// stepVersion is that of one which is an approval step, and the newest that this release reads.
	stepVersion = 2
)

const (
	extension = ".json"
	lockWait  = 30 * time.Second
)

// Folder holds a file for each run. No sandbox shows it. The folder named approvals is that of saved rules.
func Folder() string { return filepath.Join(paths.Data(), "paused") }

func pathOf(session string) string { return filepath.Join(Folder(), session+extension) }

// Load returns the run of a session, or nil if that has never paused.
func Load(session string) (*Run, error) {
	path := pathOf(session)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	var run Run
	err = json.Unmarshal(data, &run)
	if run.Version > stepVersion {
		return nil, fmt.Errorf("%s is in format %d, and this bamboo reads up to %d; upgrade bamboo",
			path, run.Version, stepVersion)
	}
	if err != nil || run.Session != session || slices.Contains(run.Earlier, nil) || run.lacksQuestion() {
		return nil, fmt.Errorf("%s is damaged; delete it, and go on with `bamboo run --resume %s`", path, session)
	}
	return &run, nil
}

// List returns every run that can be read, in no order. Warn is told of the others.
func List(warn func(string)) ([]*Run, error) {
	entries, err := os.ReadDir(Folder())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	var runs []*Run
	for _, entry := range entries {
		session, isRun := strings.CutSuffix(entry.Name(), extension)
		if !isRun {
			continue
		}
		run, err := Load(session)
		if err != nil {
			warn(err.Error())
		}
		if run != nil {
			runs = append(runs, run)
		}
	}
	return runs, nil
}

// Pause stores where a run stands, in place of any earlier pause.
func Pause(launch Launch, turn *Turn) error {
	_, err := update(turn.Session, func(run *Run) error {
		run.Launch = launch
		run.MoveOn(turn)
		return nil
	})
	return err
}

// PauseAtStep is [Pause] for a flow's approval step, whose turn has its question as the only call.
func PauseAtStep(step string, launch Launch, turn *Turn) (*Run, error) {
	return update(turn.Session, func(run *Run) error {
		run.Version = stepVersion
		run.Step = step
		run.Launch = launch
		run.MoveOn(turn)
		return nil
	})
}

// End records that a run is no longer paused, which withdraws the approvals that it has not used.
func End(session string) error {
	_, err := update(session, func(run *Run) error {
		run.MoveOn(nil)
		return nil
	})
	return err
}

// Record gives an approval its answer, and returns its run as that leaves it. An answer is final, but for this:
// an approval that has not been used can still be denied.
func Record(session, id string, answer Answer) (*Run, error) {
	return update(session, func(run *Run) error {
		approval := run.Approval(id)
		if approval == nil {
			return fmt.Errorf("there is no approval %q; `bamboo approvals list` shows them", id)
		}
		wanted := Denied
		if answer.Allow {
			wanted = Allowed
		}

		isPartOfPause := !slices.Contains(run.Earlier, approval)
		isRefusalInTime := !answer.Allow && approval.isOpen()
		switch {
		case isPartOfPause && approval.Current() == wanted:
			return nil
		case approval.Current() != Waiting && !isRefusalInTime:
			return &ClosedError{Approval: approval}
		}
		answer.Time = now()
		approval.Answer = &answer
		approval.Status = wanted
		return nil
	})
}

// Use spends an approval on its call. It fails unless the approval is allowed at this moment, so that of any number of
// processes only one can.
func Use(session, id string) error {
	_, err := update(session, func(run *Run) error {
		approval := run.Approval(id)
		if approval == nil {
			return fmt.Errorf("approval %s has been removed", id)
		}
		if approval.Current() != Allowed {
			return &ClosedError{Approval: approval}
		}
		approval.Status = Used
		return nil
	})
	return err
}

// Remove deletes all that is stored of a session's approvals.
func Remove(session string) error {
	err := os.Remove(pathOf(session))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// update changes a run under the store's lock, and waits for the disk. A session that has none gets an empty one.
func update(session string, change func(*Run) error) (*Run, error) {
	lock, err := paths.Acquire(filepath.Join(Folder(), "lock"), lockWait)
	if err != nil {
		return nil, cannotSave(err)
	}
	defer lock.Close()

	run, err := Load(session)
	if err != nil {
		return nil, err
	}
	if run == nil {
		run = &Run{Version: Version, Session: session}
	}
	if err := change(run); err != nil {
		return nil, err
	}
	if err := paths.WriteDurably(pathOf(session), append(llm.JSON(run), '\n')); err != nil {
		return nil, cannotSave(err)
	}
	return run, nil
}

func cannotSave(err error) error {
	return fmt.Errorf("cannot save the run's approvals: %w; make room in %s", err, paths.Data())
}

// ClosedError is about an approval that can no longer be answered, or used.
type ClosedError struct{ Approval *Approval }

func (e *ClosedError) Error() string {
	approval := e.Approval
	switch status := approval.Current(); {
	case status == Expired:
		return fmt.Sprintf("approval %s expired at %s", approval.ID, approval.Expires.Local().Format(time.DateTime))
	case status == Withdrawn || approval.Answer == nil:
		return fmt.Sprintf("approval %s has been withdrawn, since its run has gone on without it", approval.ID)
	case status == Used:
		return fmt.Sprintf("approval %s, given by %s, has been used already", approval.ID, approval.Answer.By)
	default:
		return fmt.Sprintf("approval %s has been %s by %s already", approval.ID, status, approval.Answer.By)
	}
}
