package toolbox

import (
	"context"
	"fmt"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/tools"
	"github.com/bamboo/bamboo/internal/tools/shell"
)

// JobNews tells of each job that has ended without the model's knowing. An error ends the turn.
func (b *Toolbox) JobNews(ctx context.Context) ([]string, error) {
	var news []string
	for _, ending := range b.shell.TakeEndings() {
		if ending.Output != "" {
			read := llm.NewCall(fmt.Sprint("job-", ending.Job), "shell", fmt.Sprintf(`{"job":%d}`, ending.Job))
			output, err := b.Gate.Notice(ctx, read, tools.Result{Text: ending.Output, IsError: ending.Code != 0})
			if err != nil {
				return nil, err
			}
			ending.Output = output
		}
		news = append(news, ending.Describe())
	}
	return news, nil
}

// Jobs lists the background jobs. It may be called at any time.
func (b *Toolbox) Jobs() []shell.JobState { return b.shell.Jobs() }

// PeekJob returns, redacted, what a job has printed since the model last read it.
func (b *Toolbox) PeekJob(number int) (string, error) {
	output, err := b.shell.PeekJob(number)
	if err != nil {
		return "", err
	}
	b.findSecretsAfter(output)
	return b.Gate.Clean("shell", output, b.shell.MaxOutput)
}

// EndJob stops a background job for the user.
func (b *Toolbox) EndJob(number int) error { return b.shell.EndJob(number) }
