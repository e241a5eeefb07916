package fuzzy

import (
	"slices"
	"testing"
)

func TestBest(t *testing.T) {
	names := []string{"docs/remodel.md", "model/a.go", "cmd/Model.go", "my/old/hotel.go", "model", "文档/说明.md"}
	for query, want := range map[string][]string{
		"model":    {"model", "cmd/Model.go", "model/a.go", "docs/remodel.md"},
		"MDL.go":   {"cmd/Model.go", "my/old/hotel.go", "model/a.go"},
		"md docs":  {"docs/remodel.md"},
		"文明":       {"文档/说明.md"},
		"":         names[:4],
		"ledom":    nil,
		"model.gg": nil,
	} {
		var got []string
		for _, index := range NewList(names).Best(query, 4) {
			got = append(got, names[index])
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q finds %q, want %q", query, got, want)
		}
	}
}
