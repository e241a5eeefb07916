package knowledge

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestPassagesHoldEveryLineAtItsNumber(t *testing.T) {
	pieces := []string{"", "", "# Title", "### Deep #", "```", "---", "===", "words and more words", strings.Repeat("数据库", 60), "  ", "\f"}
	random := rand.New(rand.NewPCG(5, 6))
	for range 500 {
		lines := make([]string, random.IntN(60))
		for i := range lines {
			lines[i] = pieces[random.IntN(len(pieces)-1)]
		}
		var kept []string
		for _, p := range split(strings.Join(lines, "\r\n"), format(random.IntN(3))) {
			if want := strings.Join(lines[p.First-1:p.Last], "\n"); p.Text != want {
				t.Fatalf("lines %d-%d are %q, and the passage is %q", p.First, p.Last, want, p.Text)
			}
			kept = append(kept, strings.Fields(p.Text)...)
		}
		if strings.Join(kept, " ") != strings.Join(strings.Fields(strings.Join(lines, " ")), " ") {
			t.Fatalf("something is lost or repeated in %q", lines)
		}
	}
}

func TestFirstFormatOpens(t *testing.T) {
	path := filepath.Join(t.TempDir(), "index.db")
	data, err := os.ReadFile("../../../testdata/ops-v1/index.db")
	if err != nil || os.WriteFile(path, data, 0o600) != nil {
		t.Fatal(err)
	}
	x, err := openIndex(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	defer x.Close()
	for _, question := range []string{"retried", "回滚"} {
		hits, err := (&Base{MayShow: func(string) bool { return true }}).search(t.Context(), x, question, 5, nil)
		if err != nil || len(hits) != 1 || hits[0].Heading != "Exports" {
			t.Errorf("%s: %+v, %v", question, hits, err)
		}
	}
	if _, err := x.Exec("PRAGMA user_version = 2"); err != nil {
		t.Fatal(err)
	}
	if _, err := openIndex(t.Context(), path); err == nil || !strings.Contains(err.Error(), "upgrade bamboo") {
		t.Errorf("a newer format gives %v", err)
	}
}
