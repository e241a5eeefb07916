package flow

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/flow/rows"
	"github.com/bamboo/bamboo/internal/flow/template"
	"github.com/bamboo/bamboo/internal/llm"
)

// Batch says how rows become tasks.
type Batch struct {
	// Common is what all its tasks have in common.
	Common Task
	// IDField names the field that identifies a row. If it is empty, that is the row's "id" or else its line.
	IDField string
	// Total is the number of rows, or zero if that is not known.
	Total int
	// Limit is the most rows to start, or zero for all. Rows that an earlier run has done do not count.
	Limit int
	// Force has rows done again that an earlier run has done.
	Force bool
	// Warn is told what the user may want to stop the batch for.
	Warn func(string)

	prompt *template.Template // nil if each row has its own
}

// SetPrompt takes the template of the prompt, which may be empty.
func (b *Batch) SetPrompt(prompt string) error {
	if prompt == "" {
		return nil
	}
	parsed, err := template.Parse(prompt)
	if err != nil {
		return fmt.Errorf("--prompt: %w", err)
	}
	b.prompt = parsed
	return nil
}

// NeededFields lists the fields that every row must have.
func (b *Batch) NeededFields() []string {
	var names []string
	if b.IDField != "" {
		names = append(names, b.IDField)
	}
	if b.prompt == nil {
		return append(names, "prompt")
	}
	for _, reference := range b.prompt.References() {
		names = append(names, reference[0])
	}
	return names
}

// rowTask is a row on its way to a line of results. The name of its task is its id as text.
type rowTask struct {
	Task
	line    int
	id      json.RawMessage // nil while it has none that can be used
	hash    string
	err     error // why the row cannot be done
	outcome Outcome
	// isKnownByLine is true if the row has no id of its own, and so takes another's when it moves.
	isKnownByLine bool
}

func (t *rowTask) setID(id json.RawMessage) {
	t.id = id
	t.Name = gjson.ParseBytes(id).String()
}

func (b *Batch) newRowTask(row rows.Row) *rowTask {
	task := &rowTask{Task: b.Common, line: row.Line}
	if row.Err != nil {
		task.err = row.Err
		return task
	}

	id, err := b.idOf(row)
	if err != nil {
		task.err = err
		return task
	}
	task.setID(id)
	task.isKnownByLine = b.IDField == "" && !bytes.Equal(id, row.Field("id"))
	task.err = b.fill(&task.Task, row)
	task.hash = task.digest()
	return task
}

// takeID claims the row's id among the results. It reports false if the row has none, or if an earlier row has it.
func (t *rowTask) takeID(results *Results) bool {
	if t.id == nil {
		return false
	}
	owner, taken := results.claim(t.Name, t.line)
	if taken {
		t.err = fmt.Errorf("line %d has the id %s already", owner, t.id)
	}
	return !taken
}

// fault is why a bad row cannot be done.
func (t *rowTask) fault() error { return fmt.Errorf("line %d: %w", t.line, t.err) }

// isDone reports whether a row that has its id keeps the result of an earlier run.
func (b *Batch) isDone(task *rowTask, results *Results) bool {
	return !b.Force && results.hasSuccess(task)
}

func (b *Batch) idOf(row rows.Row) (json.RawMessage, error) {
	field := cmp.Or(b.IDField, "id")
	id := gjson.ParseBytes(row.Field(field))
	isOptional := b.IDField == ""

	switch {
	case id.Type == gjson.Number || strings.TrimSpace(id.Str) != "":
		return json.RawMessage(id.Raw), nil
	case isOptional && id.Type == gjson.Null:
		return llm.JSON(row.Line), nil
	case isOptional && id.Type == gjson.String:
		// It is a blank among real ids, one of which may be this line's number.
		return llm.JSON(fmt.Sprintf("line %d", row.Line)), nil
	default:
		return nil, fmt.Errorf("its %s must be a string or a number", field)
	}
}

// fill takes a task's fields from the row. With a template it sets only the prompt, and the row is just data.
func (b *Batch) fill(task *Task, row rows.Row) error {
	var err error
	if b.prompt != nil {
		task.Prompt, err = b.prompt.Text(b.templateData(row))
	} else {
		err = copyTaskFields(task, row)
	}
	if err != nil {
		return err
	}

	if strings.TrimSpace(task.Prompt) == "" {
		return errors.New("it has no prompt; give it one, or make one from its fields with --prompt")
	}
	return nil
}

// templateData has each field under its own name, and also under any other by which the template refers to it.
func (b *Batch) templateData(row rows.Row) template.Values {
	data := template.Values{}
	for name, value := range row.Fields {
		data[name] = template.Decode(value)
	}
	for _, reference := range b.prompt.References() {
		name := reference[0]
		if value := row.Field(name); value != nil {
			data[name] = template.Decode(value)
		}
	}
	return data
}

func copyTaskFields(task *Task, row rows.Row) error {
	if err := copyString(&task.Prompt, row, "prompt"); err != nil {
		return err
	}
	if err := copyString(&task.Cwd, row, "cwd"); err != nil {
		return err
	}
	return copyString(&task.Verify, row, "verify")
}

// copyString leaves the target as it is if the field is absent or null.
func copyString(target *string, row rows.Row, field string) error {
	value := row.Field(field)
	if value == nil {
		return nil
	}
	if err := json.Unmarshal(value, target); err != nil {
		return fmt.Errorf("its %s must be a string", field)
	}
	return nil
}
