package approval

import (
	"encoding/json"
	"slices"
	"time"
)

// Description is an approval as it is shown to whoever is to answer it.
type Description struct {
	ID      string          `json:"id"`
	Session string          `json:"session"`
	Name    string          `json:"name"`
	Input   json.RawMessage `json:"input"`
	Reason  string          `json:"reason"`
	Expires time.Time       `json:"expires"`
	Status  Status          `json:"status"`
	Asked   time.Time       `json:"asked"`
	Agent   string          `json:"agent"`
	Cwd     string          `json:"cwd"`
	Preview string          `json:"preview,omitempty"`
	// IsDiff is true if the preview is a diff, and FileChanged if that no longer fits its file.
	IsDiff      bool    `json:"-"`
	FileChanged bool    `json:"file_changed,omitempty"`
	Answer      *Answer `json:"answer"`
	// Run and Step are set if it is a step of a flow that only waits for a person.
	Run  string `json:"run,omitempty"`
	Step string `json:"step,omitempty"`
	// Job and JobRun are set if `bamboo serve` has started the run.
	Job    string `json:"job,omitempty"`
	JobRun string `json:"job_run,omitempty"`
}

// Describe describes one of a run's approvals.
func Describe(run *Run, asked *Approval) Description {
	described := Description{
		ID:      asked.ID,
		Session: run.Session,
		Name:    asked.Name,
		Input:   asked.Input,
		Reason:  asked.Reason,
		Expires: asked.Expires,
		Status:  asked.Current(),
		Asked:   asked.Asked,
		Agent:   asked.Agent,
		Cwd:     asked.Workspace,
		Preview: asked.Preview,
		IsDiff:  asked.File != nil,
		Answer:  asked.Answer,
	}
	if run.Step != "" {
		described.Run = run.Launch.Group
		described.Step = run.Step
	}
	if served := run.Launch.Served; served != nil {
		described.Job = served.Job
		described.JobRun = served.Run
	}
	isOpen := described.Status == Waiting || described.Status == Allowed
	described.FileChanged = isOpen && described.IsDiff && asked.File.HasChanged()
	return described
}

// DescribeAll describes the approvals that these runs wait for, and the rest too if asked, the oldest first.
func DescribeAll(runs []*Run, withClosed bool) []Description {
	all := []Description{}
	for _, run := range runs {
		for _, asked := range run.Approvals() {
			if withClosed || asked.Current() == Waiting {
				all = append(all, Describe(run, asked))
			}
		}
	}
	slices.SortStableFunc(all, func(x, y Description) int { return x.Asked.Compare(y.Asked) })
	return all
}
