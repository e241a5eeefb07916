package hooks

import (
	"context"
	"log/slog"
	"time"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/text"
)

// maxLoggedOutput is the most bytes that are logged of each of a command's two outputs.
const maxLoggedOutput = 10_000

// LogStep writes an event of a flow's step to the set's log, if it has one. No other hook is told.
func (s *Set) LogStep(ctx context.Context, e event.Event) {
	for _, entry := range s.entries[PreRun] { // A log watches every event.
		log, isLog := entry.Hook.(*Log)
		if !isLog {
			continue
		}
		if err := log.handler.Handle(ctx, log.stepRecord(e)); err != nil {
			s.Warn("cannot write the log file: " + err.Error())
		}
	}
}

// stepLine is a line of the log that is being put together.
type stepLine struct {
	slog.Record
	log *Log
}

func (l *Log) stepRecord(e event.Event) slog.Record {
	line := &stepLine{Record: slog.NewRecord(time.Now(), slog.LevelInfo, "", 0), log: l}
	line.Add("agent", e.Agent)

	switch body := e.Body.(type) {
	case event.StepStart:
		line.Message = "stepStart"
		line.addStep(body.Step)
		line.addText("kind", body.Kind, maxLoggedString)
		line.addText("command", body.Command, maxLoggedString)
		line.addText("again", body.Again, maxLoggedString)
	case event.StepRetry:
		line.Message = "stepRetry"
		line.Level = slog.LevelWarn
		line.addStep(body.Step)
		line.Add("attempt", body.Attempt, "attempts", body.Attempts, "delay_ms", body.DelayMS)
		line.addText("error", body.Reason, maxLoggedString)
		line.addOutput(body.StepOutput)
	case event.StepEnd:
		line.Message = "stepEnd"
		if body.Status == string(event.StatusFailed) {
			line.Level = slog.LevelError
		}
		line.addStep(body.Step)
		line.Add("status", body.Status, "duration_ms", body.DurationMS)
		if body.Kept {
			line.Add("kept", true)
		}
		line.addText("message", body.Message, maxLoggedString)
		line.addOutput(body.StepOutput)
	}
	return line.Record
}

func (l *stepLine) addStep(step event.Step) {
	l.Add("run", step.Run, "step", step.ID)
	if step.Index != nil {
		l.Add("index", *step.Index)
	}
}

func (l *stepLine) addOutput(output event.StepOutput) {
	if output.ExitCode != nil {
		l.Add("exit_code", *output.ExitCode)
	}
	l.addText("text", output.Text, maxLoggedOutput)
	l.addText("stderr", output.Stderr, maxLoggedOutput)
}

// addText masks a text before it cuts it, and leaves out one that is empty.
func (l *stepLine) addText(key, content string, limit int) {
	if content != "" {
		l.Add(key, text.Abridge(l.log.hide("shell", content), limit))
	}
}
