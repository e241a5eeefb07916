package web

import (
	"slices"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
)

// The converter cannot be interrupted, and copies an element's text once for each element around
// it. A page past these bounds is reduced to its bare text instead.
const (
	maxWork  = 50_000_000 // bytes of text and markup, each times its depth
	maxNodes = 100_000
	maxDepth = 100
	maxCells = 200_000 // rows times the widest row
)

// markdown converts a page. Links are made absolute from address, if that is not empty.
func markdown(page, address string) string {
	doc, err := html.Parse(strings.NewReader(page))
	if err != nil || !new(effort).bearable(doc, 1) {
		return bareText(page)
	}
	convert := converter.NewConverter(
		converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(),
			table.NewTablePlugin(table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal))),
		converter.WithEscapeMode(converter.EscapeModeDisabled)) // a backslash in a secret would hide it from redaction
	converted, err := convert.ConvertNode(doc, converter.WithDomain(address))
	if err != nil {
		return bareText(page)
	}
	return string(converted)
}

type effort struct{ work, nodes, rows, widest int }

// bearable measures a tree, and takes out the spans by which one cell could become millions.
func (e *effort) bearable(n *html.Node, depth int) bool {
	n.Attr = slices.DeleteFunc(n.Attr, func(a html.Attribute) bool { return (a.Key == "colspan" || a.Key == "rowspan") && len(a.Val) > 1 })
	if n.Data == "blockquote" || n.Data == "li" { // these also lengthen every line inside them
		depth += 4
	}
	e.work, e.nodes = e.work+depth*(len(n.Data)+20), e.nodes+1
	children := 0
	for child := range n.ChildNodes() {
		if children++; depth > maxDepth || !e.bearable(child, depth+1) {
			return false
		}
	}
	if n.Data == "tr" {
		e.rows, e.widest = e.rows+1, max(e.widest, children)
	}
	return e.work <= maxWork && e.nodes <= maxNodes && e.rows*e.widest <= maxCells
}

func bareText(page string) string {
	var out strings.Builder
	hidden := false
	for tokens := html.NewTokenizer(strings.NewReader(page)); ; {
		switch kind := tokens.Next(); kind {
		case html.ErrorToken:
			return out.String()
		case html.TextToken:
			if line := strings.TrimSpace(string(tokens.Text())); line != "" && !hidden {
				out.WriteString(line + "\n")
			}
		default:
			name, _ := tokens.TagName()
			hidden = kind == html.StartTagToken && (string(name) == "script" || string(name) == "style")
		}
	}
}
