//go:build linux

package bench

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// vocabulary draws from 50,000 made-up words by Zipf's law.
type vocabulary struct{ zipf *rand.Zipf }

func newVocabulary() vocabulary {
	// The law starts at the 20th word, because the commonest ones of a language are stop words.
	return vocabulary{zipf: rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.01, 20, 50_000)}
}

// words returns n words. Each is its rank, with letters for the digits.
func (v vocabulary) words(n int) string {
	toLetter := func(digit rune) rune { return digit - '0' + 'k' }
	var words []string
	for range n {
		words = append(words, strings.Map(toLetter, fmt.Sprintf("%05d", v.zipf.Uint64())))
	}
	return strings.Join(words, " ")
}

// BenchmarkKnowledge indexes 10,000 documents of 300 words, and asks 100 questions of 6 words. A search is timed as
// the tool call, and as the whole command.
func BenchmarkKnowledge(b *testing.B) {
	const documents, questions = 10_000, 100
	v := newVocabulary()
	w := newWorkspace(b, func(request *modeltest.Request) (modeltest.Turn, error) {
		if request.Number%(questions+1) == 0 {
			return done, nil
		}
		search := modeltest.Call{Name: "knowledge_search", Args: `{"query": "` + v.words(6) + `"}`}
		return modeltest.Turn{Calls: []modeltest.Call{search}}, nil
	})
	for i := range documents {
		content := fmt.Appendf(nil, "# %s\n\n%s\n\n## %s\n\n%s\n", v.words(4), v.words(146), v.words(4), v.words(146))
		w.write(fmt.Sprintf("docs/%d/%d.md", i/100, i), content)
	}

	b.ReportMetric(w.run("knowledge", "add", "docs")/1000, "s-to-index")
	b.ReportMetric(medianOf5(func() float64 { return w.run("knowledge", "search", v.words(6)) }), "ms-command")

	profiles := map[string]string{"added": "knowledge: {}", "sources": "knowledge: {sources: [docs]}"}
	for name, profile := range profiles {
		durations := w.searchDurations(profile)
		b.ReportMetric(durations[questions/2], "ms-median-"+name)
		b.ReportMetric(durations[questions*95/100], "ms-p95-"+name)
		b.ReportMetric(durations[questions-1], "ms-max-"+name)
	}
}

// searchDurations has the model ask its questions, and returns the milliseconds of each search, sorted.
func (w *workspace) searchDurations(profile string) []float64 {
	w.write("p.yaml", []byte(profile))
	out, err := w.command("run", "--profile", "p.yaml", "-o", "json", "go").Output()
	must(w.b, err)

	var durations []float64
	for _, call := range gjson.GetBytes(out, "tool_calls").Array() {
		if !strings.HasPrefix(call.Get("output").Str, "[1] docs/") {
			w.b.Fatalf("a search found nothing: %s", call.Raw)
		}
		durations = append(durations, call.Get("duration_ms").Float())
	}
	slices.Sort(durations)
	return durations
}
