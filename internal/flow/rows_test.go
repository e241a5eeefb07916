package flow

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/bamboo/bamboo/internal/llm"
)

// read describes each row, with the line numbers only of those that fail.
func read(content string) (all []string) {
	rows, err := NewRows(strings.NewReader(content), "-", func(string) {})
	for err == nil {
		var row Row
		if row, err = rows.Next(); row.Err != nil {
			all = append(all, fmt.Sprint("bad ", row.Line))
		} else if err == nil {
			all = append(all, string(llm.JSON(row.Fields)))
		}
	}
	if !errors.Is(err, io.EOF) {
		all = append(all, err.Error())
	}
	return all
}

func TestSavedFilesReadLikeCleanOnes(t *testing.T) {
	pieces := []string{"a", "é", ",", ";", `"`, "\n", " ", "\t", "€"}
	random := rand.New(rand.NewPCG(7, 8))
	for range 300 {
		var sheet, lines strings.Builder
		w := csv.NewWriter(&sheet)
		w.Comma = []rune(",;\t")[random.IntN(3)]
		_ = w.Write([]string{"id", "prompt"})
		var want []string
		for range 1 + random.IntN(4) {
			parts := []string{"x"}
			for range random.IntN(6) {
				parts = append(parts, pieces[random.IntN(len(pieces))])
			}
			cell := strings.Join(parts, "")
			_ = w.Write([]string{"1", cell})
			w.Flush()
			want = append(want, string(llm.JSON(map[string]string{"id": "1", "prompt": cell})))
			blank := strings.Repeat("\n", random.IntN(2))
			sheet.WriteString(blank)
			lines.WriteString(blank + want[len(want)-1] + "\n")
		}
		for _, clean := range []string{sheet.String(), lines.String()} {
			crlf := strings.ReplaceAll(clean, "\n", "\r\n")
			wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
			ansi, _ := charmap.Windows1252.NewEncoder().String(crlf)
			for _, saved := range []string{clean, "\ufeff" + crlf, wide, ansi, strings.ReplaceAll(clean, "\n", "\r"), strings.TrimRight(clean, "\n")} {
				if got := read(saved); fmt.Sprint(got) != fmt.Sprint(want) {
					t.Fatalf("%q gives %q, want %q", saved, got, want)
				}
			}
		}
	}
}

func TestABadRowFailsAlone(t *testing.T) {
	for content, want := range map[string]string{
		"a,b\n1,\"open\n2,x\n3,\"y\"\n": `bad 2 {"a":"2","b":"x"} {"a":"3","b":"y"}`,
		"a,b\n1\n1,2,3\n5\" disk,2,\n":  `bad 2 bad 3 {"a":"5\" disk","b":"2"}`,
		"sep=|\na|b\n1,2|3\n":           `{"a":"1,2","b":"3"}`,
		"{\"a\":1}\n[1]\nnull\n{}\n":    `{"a":1} bad 2 bad 3 {}`,
	} {
		if got := strings.Join(read(content), " "); got != want {
			t.Errorf("%q gives %s", content, got)
		}
	}
}

func FuzzRows(f *testing.F) {
	f.Add("a;b\n\"x\"\"\ny\";2\r\n{\"a\":1}\n\"")
	f.Fuzz(func(t *testing.T, content string) {
		if got := read(content); len(got) > strings.Count(content, "\n")+strings.Count(content, "\r")+1 {
			t.Errorf("more rows than lines: %q", got)
		}
	})
}
