package jobfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/flow/template"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/schedule"
)

type writtenJob struct {
	Description string `json:"description"`

	Cron    string          `json:"cron"`
	Every   string          `json:"every"`
	Zone    string          `json:"tz"`
	Overlap string          `json:"overlap" enum:"skip,queue,allow"`
	Missed  string          `json:"missed" enum:"skip,once"`
	Webhook *writtenWebhook `json:"webhook"`
	If      string          `json:"if"`

	Prompt string                   `json:"prompt"`
	Flow   string                   `json:"flow"`
	Set    map[string]profile.Value `json:"set"`
	Batch  string                   `json:"batch"`

	Profile string   `json:"profile"`
	Cwd     string   `json:"cwd"`
	Flags   []string `json:"flags"`
	Notify  []string `json:"notify"`
}

// Job is some work, and what sets it off. The work is a flow or a batch if it names one, and otherwise a prompt.
type Job struct {
	Name string
	// When is zero if only events set it off, and Webhook is nil if none does.
	When    schedule.When
	Webhook *Webhook
	// Overlap and Missed are as in [schedule.Job].
	Overlap string
	Missed  string

	Flow  string
	Batch string
	// Flags include those that the keys profile and cwd stand for, and a batch's prompt.
	Flags  []string
	Notify []string

	prompt setting
	inputs map[string]setting
}

func newJob(name string, written writtenJob, now time.Time) (*Job, error) {
	if err := schedule.CheckName(name); err != nil {
		return nil, err
	}
	job := &Job{
		Name:   name,
		Missed: cmp.Or(written.Missed, schedule.Skip),
		Flow:   written.Flow,
		Batch:  written.Batch,
		Flags:  written.allFlags(),
		Notify: slices.Compact(slices.Sorted(slices.Values(written.Notify))),
	}
	if err := written.checkWork(); err != nil {
		return nil, err
	}
	if err := job.setTriggers(written, now); err != nil {
		return nil, err
	}
	if err := job.setTemplates(written); err != nil {
		return nil, err
	}
	return job, nil
}

func (w writtenJob) allFlags() []string {
	var flags []string
	if w.Profile != "" {
		flags = append(flags, "--profile="+w.Profile)
	}
	if w.Cwd != "" {
		flags = append(flags, "--cwd="+w.Cwd)
	}
	if w.Batch != "" && w.Prompt != "" {
		flags = append(flags, "--prompt="+w.Prompt)
	}
	return append(flags, w.Flags...)
}

func (w writtenJob) checkWork() error {
	hasPrompt := strings.TrimSpace(w.Prompt) != ""
	switch {
	case w.Flow != "" && (hasPrompt || w.Batch != ""), w.Flow == "" && w.Batch == "" && !hasPrompt:
		return errors.New("give one of `prompt`, `flow` and `batch`")
	case w.Flow == "" && len(w.Set) > 0:
		return errors.New("`set` gives a flow its inputs, and there is no `flow`")
	}

	for _, fixed := range append(w.allFlags(), w.Flow, w.Batch) {
		isRowTemplate := w.Batch != "" && w.Webhook == nil // A row may have a column of that name.
		if mentionsEvent(fixed) && !isRowTemplate {
			return fmt.Errorf("an event cannot choose a profile, a flag, a file or a folder, as in %q; "+
				"read it in `prompt` or `set`, or give each choice a job of its own with an `if`", fixed)
		}
	}
	return nil
}

func mentionsEvent(written string) bool {
	return regexp.MustCompile(`\{\{[^}]*\.(event|github_event)\b`).MatchString(written)
}

func (j *Job) setTriggers(written writtenJob, now time.Time) (err error) {
	isScheduled := written.Cron != "" || written.Every != ""
	switch {
	case !isScheduled && written.Webhook == nil:
		return errors.New("nothing would start it; give it `cron`, `every` or `webhook`")
	case written.Cron != "" && written.Every != "":
		return errors.New("give either `cron` or `every`")
	case !isScheduled && (written.Zone != "" || written.Missed != ""):
		return errors.New("`tz` and `missed` are about set times, and it has no `cron` or `every`")
	case written.Webhook == nil && written.If != "":
		return errors.New("`if` chooses among events, and it has no `webhook`")
	}

	j.Overlap = cmp.Or(written.Overlap, written.defaultOverlap())
	if written.Webhook != nil {
		j.Webhook, err = newWebhook(*written.Webhook, written.If)
		if err != nil {
			return err
		}
	}
	if isScheduled {
		j.When, err = schedule.WhenSpec{Cron: written.Cron, Every: written.Every, Zone: written.Zone}.Parse(now)
	}
	return err
}

// defaultOverlap has a slot give way to the run before, since another will come. An event may never come again.
func (w writtenJob) defaultOverlap() string {
	switch {
	case w.Webhook == nil:
		return schedule.Skip
	case w.Batch != "":
		return schedule.Queue // Two runs cannot share a file of results.
	default:
		return schedule.Allow
	}
}

func (j *Job) setTemplates(written writtenJob) (err error) {
	if j.Batch == "" {
		j.prompt, err = j.parseSetting(written.Prompt)
		if err != nil {
			return fmt.Errorf("prompt: %w", err)
		}
	}
	j.inputs = map[string]setting{}
	for _, name := range slices.Sorted(maps.Keys(written.Set)) {
		j.inputs[name], err = j.parseSetting(asSetting(written.Set[name]))
		if err != nil {
			return fmt.Errorf("set %s: %w", name, err)
		}
	}
	return nil
}

// asSetting spells a value as --set takes it.
func asSetting(value profile.Value) string {
	if content, isText := template.Decode(value.JSON).(string); isText {
		return content
	}
	return string(value.JSON)
}

// setting is text that may read the event.
type setting struct {
	written string
	// template is nil unless the job has a webhook.
	template *template.Template
}

func (s setting) readsEvent() bool { return s.template != nil && s.template.Reads(isEventText) }

func (j *Job) parseSetting(written string) (setting, error) {
	parsed := setting{written: written}
	if j.Webhook != nil {
		var err error
		parsed.template, err = checkTemplate(template.Parse(written))
		if err != nil {
			return setting{}, err
		}
	}

	mayHaveNoEvent := j.Webhook == nil || j.When != schedule.When{}
	if mayHaveNoEvent && (parsed.readsEvent() || mentionsEvent(written)) {
		return setting{}, errors.New("it reads the event, and a run at a set time has none; " +
			"give the job a `webhook` alone")
	}
	return parsed, nil
}

// Prompt returns the request for an event, which is nil for a run at a set time.
func (j *Job) Prompt(received *schedule.Event) (string, error) {
	if j.prompt.template == nil {
		return j.prompt.written, nil
	}
	prompt, err := j.prompt.template.Prompt(templateData(received), isEventText)
	if err != nil {
		return "", fmt.Errorf("the event does not fit the prompt: %w%s", err, optionalFieldAdvice)
	}
	return prompt, nil
}

// PromptReadsEvent reports whether a stranger has a hand in the prompt.
func (j *Job) PromptReadsEvent() bool { return j.prompt.readsEvent() }

// Inputs returns those of the job's flow for an event, which is nil for a run at a set time.
func (j *Job) Inputs(received *schedule.Event) (map[string]string, error) {
	data := templateData(received)
	inputs := j.WrittenInputs()
	for name, input := range j.inputs {
		if input.template == nil {
			continue
		}
		value, err := input.template.Text(data)
		if err != nil {
			return nil, fmt.Errorf("the event does not fit the input %s: %w%s", name, err, optionalFieldAdvice)
		}
		inputs[name] = value
	}
	return inputs, nil
}

// WrittenInputs is [Job.Inputs] with nothing filled in.
func (j *Job) WrittenInputs() map[string]string {
	inputs := map[string]string{}
	for name, input := range j.inputs {
		inputs[name] = input.written
	}
	return inputs
}

// EventInputs names the inputs that an event has a hand in.
func (j *Job) EventInputs() []string {
	names := slices.Sorted(maps.Keys(j.inputs))
	return slices.DeleteFunc(names, func(name string) bool { return !j.inputs[name].readsEvent() })
}
