package journal

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/bamboo/bamboo/internal/llm"
)

// A journal that can be resumed at all is mended once: resuming again gives the same conversation.
func FuzzResume(f *testing.F) {
	const unansweredCall = `{"type":"session","version":1}
{"type":"message","message":{"role":"assistant","calls":[{"id":"a"}]}}
{"type":"call"}
`
	whole, err := os.ReadFile("../../testdata/data-v1/sessions/v1.jsonl")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(whole)
	f.Add(whole[:len(whole)*3/4])
	f.Add([]byte(unansweredCall))
	f.Setenv("XDG_DATA_HOME", f.TempDir())

	f.Fuzz(func(t *testing.T, content []byte) {
		const id = "x"
		if err := os.MkdirAll(filepath.Dir(Path(id)), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(Path(id), content, 0o600); err != nil {
			t.Fatal(err)
		}
		Describe(id) // It must not panic, even on a journal that cannot be resumed.

		first, err := resumedMessages(id)
		if err != nil {
			return
		}
		second, err := resumedMessages(id)
		if err != nil {
			t.Fatal(err)
		}
		if first != second {
			t.Errorf("first %s\nthen %s", first, second)
		}
	})
}

// resumedMessages resumes a session, closes it again, and returns its conversation as JSON.
func resumedMessages(id string) (string, error) {
	writer, state, err := Resume(id)
	if err != nil {
		return "", err
	}
	writer.Close()
	return string(llm.JSON(state.Messages)), nil
}
