package proc

import (
	"testing"
	"time"
)

func TestOutputThatIsReadLateIsNotLost(t *testing.T) {
	output, pipe, err := NewOutput()
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()

	// The reader is held up for longer than Drain waits for a pipe that is still open.
	output.mu.Lock()
	time.AfterFunc(3*drainTime, output.mu.Unlock)
	if _, err := pipe.WriteString("the last line"); err != nil {
		t.Fatal(err)
	}
	_ = pipe.Close()

	if !output.Drain() {
		t.Error("Drain gave up on a pipe whose writers had gone")
	}
	if got := output.Take(); got != "the last line" {
		t.Errorf("got %q", got)
	}
}
