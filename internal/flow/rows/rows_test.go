package rows

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/bamboo/bamboo/internal/llm"
)

// describeRows returns the fields of each good row as JSON and the line number of each bad one, followed by any
// error that stopped the reading.
func describeRows(content string) []string {
	return describeRowsWith(content, Options{Name: "-", Warn: func(string) {}})
}

func describeRowsWith(content string, options Options) []string {
	reader, err := NewReader(strings.NewReader(content), options)
	if err != nil {
		return []string{err.Error()}
	}

	var described []string
	for {
		row, err := reader.Next()
		switch {
		case errors.Is(err, io.EOF):
			return described
		case err != nil:
			return append(described, err.Error())
		case row.Err != nil:
			described = append(described, fmt.Sprint("bad ", row.Line))
		default:
			described = append(described, string(llm.JSON(row.Fields)))
		}
	}
}

// table is the same rows as CSV, as JSON Lines, and as describeRows should give them.
type table struct {
	csv       string
	jsonLines string
	want      []string
}

func randomTable(random *rand.Rand) table {
	var sheet, lines strings.Builder
	writer := csv.NewWriter(&sheet) // a strings.Builder takes every write
	writer.Comma = []rune(",;\t")[random.IntN(3)]
	_ = writer.Write([]string{"id", "prompt"})

	var want []string
	for range 1 + random.IntN(4) {
		cell := randomCell(random)
		object := string(llm.JSON(map[string]string{"id": "1", "prompt": cell}))
		want = append(want, object)

		blankLine := strings.Repeat("\n", random.IntN(2))
		_ = writer.Write([]string{"1", cell})
		writer.Flush()
		sheet.WriteString(blankLine)
		lines.WriteString(blankLine + object + "\n")
	}
	return table{csv: sheet.String(), jsonLines: lines.String(), want: want}
}

func randomCell(random *rand.Rand) string {
	pieces := []string{"a", "é", ",", ";", `"`, "\n", " ", "\t", "€"}
	var cell strings.Builder
	cell.WriteString("x")
	for range random.IntN(6) {
		cell.WriteString(pieces[random.IntN(len(pieces))])
	}
	return cell.String()
}

// savedForms returns a file as various programs would save it.
func savedForms(t *testing.T, clean string) []string {
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	encode := func(as encoding.Encoding) string {
		encoded, err := as.NewEncoder().String(crlf)
		if err != nil {
			t.Fatal(err)
		}
		return encoded
	}
	return []string{
		clean,
		byteOrderMark + crlf,
		encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		encode(charmap.Windows1252),
		strings.ReplaceAll(clean, "\n", "\r"),
		strings.TrimRight(clean, "\n"),
	}
}

func TestSavedFilesReadLikeCleanOnes(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 300 {
		table := randomTable(random)
		for _, saved := range slices.Concat(savedForms(t, table.csv), savedForms(t, table.jsonLines)) {
			if got := describeRows(saved); !slices.Equal(got, table.want) {
				t.Fatalf("%q gives %q, want %q", saved, got, table.want)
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
		if got := strings.Join(describeRows(content), " "); got != want {
			t.Errorf("%q gives %s, want %s", content, got, want)
		}
	}
}

func TestFieldPrefersTheExactName(t *testing.T) {
	row := Row{Fields: map[string]json.RawMessage{
		"First Name": json.RawMessage("1"),
		"ID":         json.RawMessage("2"),
		"id":         json.RawMessage("3"),
	}}
	for name, want := range map[string]string{"first_name": "1", "id": "3", "absent": ""} {
		if got := string(row.Field(name)); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func FuzzRows(f *testing.F) {
	f.Add("a;b\n\"x\"\"\ny\";2\r\n{\"a\":1}\n\"")
	f.Fuzz(func(t *testing.T, content string) {
		lineCount := strings.Count(content, "\n") + strings.Count(content, "\r") + 1
		if got := describeRows(content); len(got) > lineCount {
			t.Errorf("more rows than lines: %q", got)
		}
	})
}
