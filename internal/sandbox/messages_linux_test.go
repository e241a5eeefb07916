package sandbox

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/proc"
)

func TestACommandReachesTheLauncherByteForByte(t *testing.T) {
	sent := proc.Command{
		Argv:     []string{"/bin/sh", "", "caf\xe9", "a\x00b", strings.Repeat("long ", 100_000)},
		Dir:      "/tmp/\xff",
		Env:      []string{"A=1\n2", "B=\xc3"},
		Terminal: true,
	}
	for field, value := range reflect.ValueOf(sent).Fields() {
		if value.IsZero() {
			t.Errorf("set %s here, and send it in sendCommand", field.Name)
		}
	}

	var message bytes.Buffer
	if err := sendCommand(&message, sent); err != nil {
		t.Fatal(err)
	}
	whole := message.Bytes()
	received, err := receiveCommand(bytes.NewReader(whole))
	if err != nil || !reflect.DeepEqual(received, sent) {
		t.Errorf("got %.200v, %v", received, err)
	}
	if _, err := receiveCommand(bytes.NewReader(whole[:len(whole)-1])); err == nil {
		t.Error("a command that was cut short would be run")
	}
}
