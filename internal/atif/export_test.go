package atif

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/llm"
)

// exportAndCheck stores the journals, exports the one named "top", and compares the JSON at each path.
func exportAndCheck(t *testing.T, journals, want map[string]string) {
	t.Helper()
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	if err := os.MkdirAll(filepath.Dir(journal.Path("top")), 0o700); err != nil {
		t.Fatal(err)
	}
	for id, records := range journals {
		if err := os.WriteFile(journal.Path(id), []byte(records), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	trajectory, err := Export("top", "")
	if err != nil {
		t.Fatal(err)
	}
	for path, value := range want {
		if got := gjson.GetBytes(llm.JSON(trajectory), path).String(); got != value {
			t.Errorf("%s is %.300s, want %s", path, got, value)
		}
	}
}

func TestReleasedJournal(t *testing.T) {
	sample, err := os.ReadFile("../../testdata/data-v1/sessions/v1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	const imageResult = "dot.png is an image; it follows these results.\n\n" +
		"The image dot.png:\n\n[an image: image/png, 70 bytes]"
	exportAndCheck(t, map[string]string{"top": string(sample) + `{"type":"resu`}, map[string]string{
		"extra.turns.#.status":                                       `["ok","ok","unfinished"]`,
		"extra.turns.1.undone":                                       "true",
		"final_metrics.total_prompt_tokens":                          "8113",
		`steps.#(message%"Earlier work was compacted*").extra.kind`:  "compaction",
		`steps.#(message=="Looking.").observation.results.0.content`: imageResult,
		"steps|@reverse|0.observation.results.0.extra.open":          "started",
		"notes": "The journal's last record is half written, and is left out. " +
			"A turn was killed before it recorded its tokens, so the totals lack them.",
	})
}

// olderSubAgent is a journal that names no parent.
func olderSubAgent(second, prompt, answer string) string {
	return strings.NewReplacer("SECOND", second, "PROMPT", prompt, "ANSWER", answer).Replace(`
{"type":"session","time":"2026-01-01T00:00:SECONDZ","version":1,"origin":"agent"}
{"type":"turn"}
{"type":"message","message":{"role":"user","kind":"request","parts":[{"text":"PROMPT"}]}}
{"type":"message","message":{"role":"assistant","parts":[{"text":"ANSWER"}]}}
`[1:])
}

func TestSubAgentsOfAnOlderJournal(t *testing.T) {
	top := `{"type":"session","time":"2026-01-01T00:00:00Z","version":1}
{"type":"turn"}
{"type":"message","time":"2026-01-01T00:00:10Z","message":{"role":"assistant","calls":[` +
		`{"id":"a","name":"agent","input":{"prompt":"Go"}},{"id":"b","name":"agent","input":{"prompt":"Go"}}]}}
{"type":"result","time":"2026-01-01T00:00:20Z","result":{"call_id":"b","text":"B"}}
{"type":"result","time":"2026-01-01T00:00:20Z","result":{"call_id":"a","text":"A"}}
`
	journals := map[string]string{
		"top":       top,
		"for-b":     olderSubAgent("12", "Go", "B"),
		"for-a":     olderSubAgent("13", "Go", "A"),
		"too-early": olderSubAgent("05", "Go", "A"),
		"unrelated": olderSubAgent("11", "Stay", "A"),
	}
	exportAndCheck(t, journals, map[string]string{
		"subagent_trajectories.#.trajectory_id":                                 `["for-b","for-a"]`,
		"steps.0.observation.results.#.subagent_trajectory_ref.0.trajectory_id": `["for-a","for-b"]`,
	})
}
