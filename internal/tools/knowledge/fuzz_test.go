package knowledge

import (
	"strings"
	"testing"
)

func FuzzPassages(f *testing.F) {
	f.Add("# A\n\ntext 中文 camelCase \"x\n```\n# b\n```\nC\n===\n\fpage", uint8(1))
	f.Fuzz(func(t *testing.T, content string, kind uint8) {
		for _, p := range split(content, format(kind%3)) {
			if strings.TrimSpace(p.Text) == "" {
				t.Errorf("an empty passage: %+v", p)
			}
		}
		indexTerms(content)
		for _, term := range queryTerms(content) {
			if strings.Count(term, `"`) != 2 {
				t.Errorf("the term %q could end its quotes in a query", term)
			}
		}
	})
}
