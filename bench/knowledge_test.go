//go:build linux

package bench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// BenchmarkKnowledge indexes 10,000 documents of 300 words, drawn from 50,000 by Zipf's law, and asks
// 100 questions of 6 such words. A search is timed as the tool call, and as the whole command.
func BenchmarkKnowledge(b *testing.B) {
	const documents, questions = 10_000, 100
	random := rand.New(rand.NewPCG(1, 2))
	zipf := rand.NewZipf(random, 1.01, 20, 50_000) // the commonest words of a language are stop words
	words := func(n int) string {
		var all []string
		for range n {
			all = append(all, strings.Map(func(digit rune) rune { return digit - '0' + 'k' }, fmt.Sprintf("%05d", zipf.Uint64())))
		}
		return strings.Join(all, " ")
	}
	asked := 0
	s := newSite(b, func(*modeltest.Request) (modeltest.Turn, error) {
		if asked++; asked%(questions+1) == 0 {
			return modeltest.Turn{Text: "done"}, nil
		}
		return modeltest.Turn{Calls: []modeltest.Call{{Name: "knowledge_search", Args: `{"query": "` + words(6) + `"}`}}}, nil
	})
	for i := range documents {
		path := filepath.Join(s.dir, "docs", fmt.Sprint(i/100), fmt.Sprint(i, ".md"))
		must(b, os.MkdirAll(filepath.Dir(path), 0o700))
		must(b, os.WriteFile(path, fmt.Appendf(nil, "# %s\n\n%s\n\n## %s\n\n%s\n", words(4), words(146), words(4), words(146)), 0o600))
	}
	b.ReportMetric(s.time("knowledge", "add", "docs")/1000, "s-to-index")
	b.ReportMetric(medianOf5(func() float64 { return s.time("knowledge", "search", words(6)) }), "ms-command")
	for name, profile := range map[string]string{"added": "knowledge: {}", "sources": "knowledge: {sources: [docs]}"} {
		must(b, os.WriteFile(s.dir+"/p.yaml", []byte(profile), 0o600))
		out, err := s.command("run", "--profile", "p.yaml", "-o", "json", "go").Output()
		must(b, err)
		var took []float64
		for _, call := range gjson.GetBytes(out, "tool_calls").Array() {
			if took = append(took, call.Get("duration_ms").Float()); !strings.HasPrefix(call.Get("output").Str, "[1] docs/") {
				b.Fatal(call.Raw)
			}
		}
		slices.Sort(took)
		b.ReportMetric(took[questions/2], "ms-median-"+name)
		b.ReportMetric(took[questions*95/100], "ms-p95-"+name)
		b.ReportMetric(took[questions-1], "ms-max-"+name)
	}
}
