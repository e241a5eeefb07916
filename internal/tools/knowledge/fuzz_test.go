package knowledge

import (
	"strings"
	"testing"
)

func FuzzPassages(f *testing.F) {
	f.Add("# A\n\ntext 中文 camelCase \"x\n```\n# b\n```\nC\n===\n\fpage", uint8(1))
	f.Fuzz(func(t *testing.T, content string, format uint8) {
		for _, passage := range split(content, textFormat(format%formatCount)) {
			if strings.TrimSpace(passage.Text) == "" {
				t.Errorf("an empty passage: %+v", passage)
			}
		}

		indexTerms(content) // It must not panic.

		for _, term := range queryTerms(content) {
			if strings.Count(term, `"`) != 2 {
				t.Errorf("the term %q could end its quotes in a query", term)
			}
		}
	})
}
