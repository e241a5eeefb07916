package toolbox

import (
	"context"
	"fmt"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/tools"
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
