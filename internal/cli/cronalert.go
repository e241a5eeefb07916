package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/schedule"
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	// onFailureTimeout is how long an --on-failure command may take.
	onFailureTimeout = time.Minute
	// maxOnFailureError is how much is kept of what such a command says when it fails, in bytes.
	maxOnFailureError = 500
)

// notifyIfFailed runs the job's --on-failure command, if it has one and the run failed or was missed. If the
// command fails too, that goes on the run's record.
func (a *app) notifyIfFailed(claim schedule.Claim) {
	if claim.Job.OnFailure == "" || !claim.Run.Failed() {
		return
	}
	failure := runOnFailure(claim.Job, claim.Run)
	if failure == nil {
		return
	}

	masked := secretsOfJob(claim.Job).Hide(failure.Error())
	how := text.Clip(text.OneLine(masked), maxOnFailureError)
	a.ui().Warn(fmt.Sprintf("%s: its --on-failure command failed: %s", claim.Job.Name, how))
	if err := claim.Run.NoteFailedAlert(how); err != nil {
		a.ui().Warn(fmt.Sprintf("%s: cannot record that: %v", claim.Job.Name, err))
	}
}

// runOnFailure takes no context, because it must also report a run that a signal has interrupted.
func runOnFailure(job *schedule.Job, run *schedule.Run) error {
	command := proc.Command{
		Argv: proc.Shell(job.OnFailure),
		Env: append(os.Environ(),
			"BAMBOO_JOB="+run.Job,
			"BAMBOO_STATUS="+string(run.Status),
			"BAMBOO_SESSION="+run.Session,
			"BAMBOO_MESSAGE="+text.OneLine(run.Message),
		),
	}
	// The run may have failed because its folder is gone, and the command must start even then.
	if _, err := os.Stat(job.Cwd); err == nil {
		command.Dir = job.Cwd
	}

	input := append(llm.JSON(run), '\n')
	outcome, err := proc.Capture(context.Background(), command, input, onFailureTimeout)
	if err != nil {
		return err
	}
	if outcome.Code == 0 {
		return nil
	}
	how := fmt.Sprint("exit code ", outcome.Code)
	if said := strings.TrimSpace(outcome.Stderr); said != "" {
		how += ": " + said
	}
	return errors.New(how)
}

// secretsOfJob returns the secrets of the environment and the job's folder, and its profile's if that still loads.
func secretsOfJob(job *schedule.Job) *secret.Set {
	secrets := &secret.Set{}
	finder := secret.Finder{Secrets: secrets, Folders: []string{job.Cwd}}
	finder.Search()

	f, err := parseJobFlags(job)
	if err != nil {
		return secrets
	}
	if c, err := f.load(func(event.Event) {}); err == nil {
		c.AddSecretsTo(secrets)
	}
	return secrets
}
