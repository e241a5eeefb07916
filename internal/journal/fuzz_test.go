package journal

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/bamboo/bamboo/internal/llm"
)

// A journal that can be resumed at all is mended once: resuming again gives the same conversation.
func FuzzResume(f *testing.F) {
	whole, err := os.ReadFile("../../testdata/data-v1/sessions/v1.jsonl")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(whole)
	f.Add(whole[:len(whole)*3/4])
	f.Add([]byte(`{"type":"session","version":1}` + "\n" + `{"type":"message","message":{"role":"assistant","calls":[{"id":"a"}]}}` + "\n" + `{"type":"call"}` + "\n"))
	f.Setenv("XDG_DATA_HOME", f.TempDir())
	f.Fuzz(func(t *testing.T, content []byte) {
		if err := errors.Join(os.MkdirAll(filepath.Dir(Path("x")), 0o700), os.WriteFile(Path("x"), content, 0o600)); err != nil {
			t.Fatal(err)
		}
		Describe("x")
		var seen []string
		for range 2 {
			w, s, err := Resume("x")
			if err != nil && seen == nil {
				return
			} else if err != nil {
				t.Fatal(err)
			}
			w.Close()
			seen = append(seen, string(llm.JSON(s.Messages)))
		}
		if seen[0] != seen[1] {
			t.Errorf("first %s\nthen %s", seen[0], seen[1])
		}
	})
}
