package ui

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	goldtext "github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
	"pgregory.net/rapid"
)

// twoTildes keeps goldmark's parser of struck text from taking a single tilde.
type twoTildes struct{ parser.InlineParser }

func (p twoTildes) Parse(parent ast.Node, block goldtext.Reader, context parser.Context) ast.Node {
	if line, _ := block.PeekLine(); !bytes.HasPrefix(line, []byte("~~")) {
		return nil
	}
	return p.InlineParser.Parse(parent, block, context)
}

// looksTheSame overlooks where a run of code is painted in two pieces, as goldmark's is at an escaped pipe.
func looksTheSame(one, other string) bool {
	if strings.Contains(one, "|") {
		return ansi.Strip(one) == ansi.Strip(other)
	}
	return one == other
}

func TestTablesAndStruckTextAreReadAsByGoldmarksExtensions(t *testing.T) {
	core := parser.NewParser(
		parser.WithBlockParsers(parser.DefaultBlockParsers()...),
		parser.WithInlineParsers(parser.DefaultInlineParsers()...),
		parser.WithInlineParsers(util.Prioritized(twoTildes{extension.NewStrikethroughParser()}, 500)),
	)
	reference := goldmark.New(goldmark.WithParser(core), goldmark.WithExtensions(extension.Table)).Parser()

	pieces := []string{
		"|", "|", " | ", "a", "中 b", " ", "\t", "-", ":", "`", "`a\\|b`", `\|`, "~", "~~", "~~a~~", "*", "[l](u)",
	}
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 8), func(drawn []string) string {
		return strings.Join(drawn, "")
	})
	rule := rapid.SampledFrom([]string{
		"|-|", "|-|-|", "--:|:-:", "| :-- | --: | - |", "-:", "|-||", "||-|", "|-|x|", "- |-", "-|- ", "--", "|:|",
	})
	margin := rapid.SampledFrom([]string{"", "", "", "", " ", "    ", "\t", "> ", "- ", "  "})

	rapid.Check(t, func(t *rapid.T) {
		// Few drawings make a table, so each check has many.
		for range 50 {
			var lines []string
			for _, line := range rapid.SliceOfN(rapid.OneOf(text, text, rule), 1, 6).Draw(t, "lines") {
				lines = append(lines, margin.Draw(t, "margin")+line)
			}
			content := strings.Join(lines, "\n")

			m := markdown{out: Stream{Color: true}, source: []byte(content)}
			want := m.blocks(reference.Parse(goldtext.NewReader(m.source)), 60, true)
			got := renderMarkdown(m.out, content, 60)
			if !slices.EqualFunc(got, want, looksTheSame) {
				t.Fatalf("%q\ngot  %q\nwant %q", content, got, want)
			}
		}
	})
}
