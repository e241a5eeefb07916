package knowledge

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// formatCount is the number of values of textFormat.
const formatCount = 3

func TestPassagesHoldEveryLineAtItsNumber(t *testing.T) {
	samples := []string{
		"", "", "# Title", "### Deep #", "```", "---", "===",
		"words and more words", strings.Repeat("数据库", 60), "  ",
	}
	random := rand.New(rand.NewPCG(5, 6))
	for range 500 {
		lines := make([]string, random.IntN(60))
		for i := range lines {
			lines[i] = samples[random.IntN(len(samples))]
		}
		content := strings.Join(lines, "\r\n")
		format := textFormat(random.IntN(formatCount))

		var words []string
		for _, passage := range split(content, format) {
			want := strings.Join(lines[passage.First-1:passage.Last], "\n")
			if passage.Text != want {
				t.Fatalf("lines %d-%d are %q, and the passage is %q", passage.First, passage.Last, want, passage.Text)
			}
			words = append(words, strings.Fields(passage.Text)...)
		}
		if !slices.Equal(words, strings.Fields(content)) {
			t.Fatalf("something is lost or repeated in %q", lines)
		}
	}
}

// openFirstFormat opens a copy of an index that the first release wrote, and returns it with its path.
func openFirstFormat(t *testing.T) (index, string) {
	t.Helper()
	data, err := os.ReadFile("../../../testdata/ops-v1/index.db")
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "index.db")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return mustOpenIndex(t, path), path
}

func mustOpenIndex(t *testing.T, path string) index {
	t.Helper()
	idx, err := openIndex(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = idx.db.Close() })
	return idx
}

func TestFirstFormatOpens(t *testing.T) {
	idx, _ := openFirstFormat(t)
	base := &Base{MayShow: func(string) bool { return true }}
	for _, question := range []string{"retried", "回滚"} {
		hits, err := base.search(t.Context(), idx, question, 5, nil)
		if err != nil || len(hits) != 1 || hits[0].Heading != "Exports" {
			t.Errorf("%s: %+v, %v", question, hits, err)
		}
	}
}

func TestNewIndexHasTheSchemaOfTheFirstFormat(t *testing.T) {
	schemaOf := func(idx index) string {
		const query = "SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY name"
		statements, err := queryColumn[string](t.Context(), idx, query)
		if err != nil {
			t.Fatal(err)
		}
		return strings.Join(statements, "\n")
	}
	released, _ := openFirstFormat(t)
	created := mustOpenIndex(t, filepath.Join(t.TempDir(), "index.db"))

	if got, want := schemaOf(created), schemaOf(released); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	idx, path := openFirstFormat(t)
	if _, err := idx.db.Exec("PRAGMA user_version = 2"); err != nil {
		t.Fatal(err)
	}

	_, err := openIndex(t.Context(), path)
	if err == nil || !strings.Contains(err.Error(), "upgrade bamboo") {
		t.Errorf("a newer format gives %v", err)
	}
}
