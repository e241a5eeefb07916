package journal

import (
	"fmt"
	"os"
	"testing"
	"time"
)

func TestOfTwoJournalsWithOneFileTimeTheLastToEndIsNewer(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	if err := os.MkdirAll(folder(), 0o700); err != nil {
		t.Fatal(err)
	}
	fileTime := time.Now()
	write := func(id string, createdMS, endedMS int) {
		const format = `{"type":"session","time":"2026-01-01T00:00:00.%03dZ","version":1,"id":%q,"cwd":"/w"}` + "\n" +
			`{"type":"end","time":"2026-01-01T00:00:00.%03dZ","status":"ok"}` + "\n"
		if err := os.WriteFile(Path(id), fmt.Appendf(nil, format, createdMS, id, endedMS), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := os.Chtimes(Path(id), fileTime, fileTime); err != nil {
			t.Fatal(err)
		}
	}
	write("parent", 1, 4)
	write("child", 2, 3)

	if latest, err := Latest("/w", true); latest != "parent" {
		t.Errorf("got %q, %v", latest, err)
	}
}
