package hooks

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"time"

	"github.com/bamboo/bamboo/internal/text"
)

// maxLoggedString is the most bytes that are logged of each string in a call's arguments.
const maxLoggedString = 1000

// Log is the [Hook] that writes a line of JSON for each event. It records what was done and leaves
// out prompts, replies and output, which the journal has.
type Log struct {
	handler slog.Handler
	hide    func(tool, text string) string
}

// NewLog returns a log that passes all text through hide.
func NewLog(w io.Writer, hide func(tool, text string) string) *Log {
	return &Log{handler: slog.NewJSONHandler(escapedLines{out: w}, nil), hide: hide}
}

// escapedLines takes whole lines of JSON. A log is read on a terminal, if it is not written to one.
type escapedLines struct{ out io.Writer }

func (e escapedLines) Write(line []byte) (int, error) {
	if _, err := io.WriteString(e.out, text.EscapeControls(string(line))); err != nil {
		return 0, err
	}
	return len(line), nil
}

func (*Log) onlyWatches() {}

// Handle implements [Hook].
func (l *Log) Handle(ctx context.Context, in *Input) (Output, error) {
	level := slog.LevelInfo
	if in.Event == OnError {
		level = slog.LevelError
	}
	record := slog.NewRecord(time.Now(), level, string(in.Event), 0)
	record.AddAttrs(l.attrs(in)...)
	return Output{}, l.handler.Handle(ctx, record)
}

// attrs returns the fields of a line, leaving out those that do not apply to the event.
func (l *Log) attrs(in *Input) []slog.Attr {
	attrs := []slog.Attr{
		slog.String("session", in.Session),
		slog.String("agent", in.Agent),
	}
	addUnlessEmpty := func(key, value string) {
		if value != "" {
			attrs = append(attrs, slog.String(key, value))
		}
	}
	addUnlessEmpty("model", in.Model)
	addUnlessEmpty("tool", in.ToolName)
	addUnlessEmpty("call", in.ToolUseID)
	addUnlessEmpty("trigger", in.Trigger)
	addUnlessEmpty("status", in.Status)
	addUnlessEmpty("stop_reason", in.StopReason)
	addUnlessEmpty("error", l.hide("", in.Error))

	if in.Iteration > 0 {
		attrs = append(attrs, slog.Int("iteration", in.Iteration))
	}
	if in.Event == PreToolUse {
		attrs = append(attrs, slog.Any("input", l.briefArguments(in)))
	}
	if in.ToolResponse != nil {
		attrs = append(attrs, slog.Int("output_bytes", len(*in.ToolResponse)), slog.Any("is_error", in.IsError))
	}
	if in.DurationMS != nil {
		attrs = append(attrs, slog.Int64("duration_ms", *in.DurationMS))
	}
	if in.Usage != nil {
		attrs = append(attrs, slog.Any("usage", in.Usage))
	}
	return attrs
}

// briefArguments returns a call's arguments with each string masked and then cut short. In the other
// order, a secret that had been cut would not be recognised.
func (l *Log) briefArguments(in *Input) json.RawMessage {
	return text.MapJSON(in.ToolInput, func(s string) string {
		return text.Clip(l.hide(in.ToolName, s), maxLoggedString)
	})
}
