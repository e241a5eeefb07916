package hooks

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"time"

	"github.com/bamboo/bamboo/internal/text"
)

// Log is the [Hook] that writes a line of JSON for each event. It records what was done and leaves
// out prompts, replies and output, which the journal has.
type Log struct {
	handler slog.Handler
	hide    func(tool, text string) string
}

// NewLog returns a log that passes all text through hide.
func NewLog(w io.Writer, hide func(tool, text string) string) *Log {
	return &Log{slog.NewJSONHandler(w, nil), hide}
}

func (*Log) watches() {}

// Handle implements [Hook].
func (l *Log) Handle(ctx context.Context, in *Input) (Output, error) {
	level, attrs := slog.LevelInfo, []slog.Attr{slog.String("session", in.Session), slog.String("agent", in.Agent)}
	for _, field := range [][2]string{
		{"model", in.Model}, {"tool", in.ToolName}, {"call", in.ToolUseID}, {"trigger", in.Trigger},
		{"status", in.Status}, {"stop_reason", in.StopReason}, {"error", l.hide("", in.Error)},
	} {
		if field[1] != "" {
			attrs = append(attrs, slog.String(field[0], field[1]))
		}
	}
	if in.Iteration > 0 {
		attrs = append(attrs, slog.Int("iteration", in.Iteration))
	}
	if in.Event == PreToolUse {
		brief := text.MapJSON(in.ToolInput, func(s string) string { return text.Clip(l.hide(in.ToolName, s), 1000) })
		attrs = append(attrs, slog.Any("input", json.RawMessage(brief)))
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
	if in.Event == OnError {
		level = slog.LevelError
	}
	record := slog.NewRecord(time.Now(), level, string(in.Event), 0)
	record.AddAttrs(attrs...)
	return Output{}, l.handler.Handle(ctx, record)
}
