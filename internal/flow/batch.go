package flow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/flow/rows"
	"github.com/bamboo/bamboo/internal/flow/template"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

// Batch says how rows become tasks.
type Batch struct {
	// Like is what all its tasks have in common.
	Like Task
	// IDField is empty for "id" if a row has one.
	IDField string
	// Total is the number of rows, or zero if that is not known.
	Total int

	prompt *template.Template
}

// BatchReport is the outcome of a batch.
type BatchReport struct {
	Summary
	OK     int `json:"ok"`
	Failed int `json:"failed"`
	// Kept counts the rows that an earlier run had done.
	Kept int `json:"kept"`
}

// Prepare takes the template of the prompt, which may be empty, and checks that the columns of a CSV file will do.
func (b *Batch) Prepare(prompt string, columns []string) (err error) {
	wanted := []string{b.IDField, "prompt"}
	if prompt != "" {
		if b.prompt, err = template.Parse(prompt); err != nil {
			return fmt.Errorf("--prompt: %w", err)
		}
		wanted = wanted[:1]
		for _, reference := range b.prompt.References() {
			wanted = append(wanted, reference[0])
		}
	}
	for _, name := range wanted {
		if columns != nil && name != "" && !slices.ContainsFunc(columns, func(column string) bool { return rows.NameMatches(column, name) }) {
			return fmt.Errorf("no column is named %q; the heading has: %s. Use those in --prompt, like '{{.title}}'", name, text.Clip(strings.Join(columns, ", "), 300))
		}
	}
	return nil
}

// job is a row on its way to a line of results.
type job struct {
	Task
	line    int
	id      json.RawMessage
	hash    string
	err     error
	outcome Outcome
}

func (b *Batch) job(row rows.Row) *job {
	j := &job{Task: b.Like, line: row.Line, err: row.Err}
	switch id := gjson.ParseBytes(row.Field(cmp.Or(b.IDField, "id"))); {
	case j.err != nil:
		return j
	case id.Type == gjson.Number || strings.TrimSpace(id.Str) != "":
		j.id = json.RawMessage(id.Raw)
	case b.IDField != "" || id.Type != gjson.Null && id.Type != gjson.String:
		j.err = fmt.Errorf("its %s must be a string or a number", cmp.Or(b.IDField, "id"))
		return j
	case id.Type == gjson.String: // a blank among real ids, one of which may be this line's number
		j.id = llm.JSON(fmt.Sprint("line ", row.Line))
	default:
		j.id = llm.JSON(row.Line)
	}
	j.Name, j.err = gjson.ParseBytes(j.id).String(), b.fill(&j.Task, row)
	j.hash = j.digest()
	return j
}

// fill takes a task's fields from the row, or with a template only its prompt: the row is then just data.
func (b *Batch) fill(t *Task, row rows.Row) (err error) {
	if b.prompt != nil {
		data := template.Values{}
		for name, value := range row.Fields {
			data[name] = template.Decode(value)
		}
		for _, reference := range b.prompt.References() {
			if value := row.Field(reference[0]); value != nil {
				data[reference[0]] = template.Decode(value)
			}
		}
		t.Prompt, err = b.prompt.Text(data)
	} else {
		for name, target := range map[string]*string{"prompt": &t.Prompt, "cwd": &t.Cwd, "verify": &t.Verify} {
			if value := row.Field(name); value != nil && json.Unmarshal(value, target) != nil {
				return fmt.Errorf("its %s must be a string", name)
			}
		}
	}
	if err == nil && strings.TrimSpace(t.Prompt) == "" {
		return errors.New("it has no prompt; give it one, or make one from its fields with --prompt")
	}
	return err
}

// batchRun is a batch under way. Only the goroutine in [Runner.RunBatch] touches it.
type batchRun struct {
	*Runner
	results  *Results
	progress Progress
	nameless []*job // bad rows that wait for an id which no good row has
}

// RunBatch does each row that the results do not have yet, and closes the results.
func (r *Runner) RunBatch(ctx context.Context, b *Batch, input *rows.Reader, results *Results) *BatchReport {
	started := time.Now()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	b.Like.Run, b.Like.Origin = results.Run, "batch"
	g := &batchRun{Runner: r, results: results, progress: Progress{Total: b.Total}}
	incoming, finished := b.read(ctx, input, cancel), make(chan *job)
	readAll := false
	for incoming != nil || g.progress.Running > 0 {
		next, stop := incoming, ctx.Done()
		if g.progress.Running >= r.Jobs {
			next = nil
		}
		if incoming == nil {
			stop = nil
		}
		var err error
		select {
		case j, more := <-next:
			if readAll = !more && ctx.Err() == nil; !more {
				incoming = nil
			} else if err = g.admit(j); j.outcome.Result == nil && j.err == nil {
				if r.Budget.Check(ctx) != nil {
					incoming = nil
					continue
				}
				g.progress.Running++
				go func() {
					j.outcome = r.Engine.Do(ctx, &j.Task)
					finished <- j
				}()
			}
		case j := <-finished:
			g.progress.Running--
			err = g.finish(j)
		case <-stop:
			incoming = nil
		}
		if r.Observer.Progress(g.progress); err != nil {
			cancel(err)
		}
	}
	err := cmp.Or(g.nameTheRest(), results.Close(readAll))
	if !readAll || g.progress.Failed > 0 {
		err = cmp.Or(err, r.Budget.Check(ctx), fmt.Errorf("%s failed", text.Count(g.progress.Failed, "row")))
	} else if _, onlyStopped := errors.AsType[*event.Stop](context.Cause(ctx)); !onlyStopped {
		err = cmp.Or(err, context.Cause(ctx))
	}
	return &BatchReport{r.summarise("batch_result", started, err), g.progress.OK, g.progress.Failed, g.progress.Kept}
}

// read turns rows into jobs in the background, since a pipe may keep it waiting.
func (b *Batch) read(ctx context.Context, input *rows.Reader, fail func(error)) <-chan *job {
	jobs := make(chan *job)
	go func() {
		defer close(jobs)
		for {
			row, err := input.Next()
			if err != nil {
				if !errors.Is(err, io.EOF) {
					fail(fmt.Errorf("cannot read the rows: %w", err))
				}
				return
			}
			select {
			case jobs <- b.job(row):
			case <-ctx.Done():
				return
			}
		}
	}()
	return jobs
}

// admit deals with a row that needs no agent, leaving it with an error or an outcome.
func (g *batchRun) admit(j *job) error {
	if j.id != nil {
		if earlier := g.results.claim(j.Name, j.line); earlier != 0 {
			j.err, j.id = fmt.Errorf("line %d has the id %s already", earlier, j.id), nil
		}
	}
	switch {
	case j.id == nil:
		g.nameless = append(g.nameless, j)
	case j.err != nil:
		return g.finish(j)
	case g.results.has(j.Name, j.hash):
		j.outcome = Failed(nil)
		g.progress.Kept++
	}
	return nil
}

// nameTheRest gives each bad row its line number as an id, or "line N" if that is taken.
func (g *batchRun) nameTheRest() (err error) {
	for _, j := range g.nameless {
		j.Name, j.id = strconv.Itoa(j.line), llm.JSON(j.line)
		for taken := g.results.lines[j.Name]; taken != nil && (taken.ok || taken.row != 0); taken = g.results.lines[j.Name] {
			j.Name = "line " + j.Name
			j.id = llm.JSON(j.Name)
		}
		g.results.claim(j.Name, j.line)
		err = cmp.Or(err, g.finish(j))
	}
	return err
}

func (g *batchRun) finish(j *job) error {
	if j.err != nil {
		j.outcome = Failed(event.UsageError{Err: fmt.Errorf("line %d: %w", j.line, j.err)})
	}
	if j.outcome.OK() {
		g.progress.OK++
	} else {
		g.progress.Failed++
	}
	if g.Observer.Finished(j.Name, j.outcome); j.err != nil && g.results.lines[j.Name].ok {
		return nil // a slip in the row or the template must not erase a result that was paid for
	}
	return g.results.write(j.Name, j.hash, j.outcome.OK(), llm.JSON(struct {
		Type string          `json:"type"`
		ID   json.RawMessage `json:"id"`
		Line int             `json:"line"`
		Hash string          `json:"input_hash"`
		Outcome
	}{"result", j.id, j.line, j.hash, j.outcome}))
}
