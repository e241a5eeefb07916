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

const (
	// markupBytes is what the markup of one node counts for in maxWork.
	markupBytes = 20
	// indentDepth is the depth added for a quote or a list item, which lengthens every line inside it.
	indentDepth = 4
)

// markdown converts a page. Links are made absolute from address, if that is not empty.
func markdown(page, address string) string {
	doc, err := html.Parse(strings.NewReader(page))
	if err != nil {
		return bareText(page)
	}
	var cost conversionCost
	if !cost.add(doc, 1) {
		return bareText(page)
	}
	for node := range doc.Descendants() {
		node.Attr = slices.DeleteFunc(node.Attr, isLargeSpan)
	}

	converted, err := newConverter().ConvertNode(doc, converter.WithDomain(address))
	if err != nil {
		return bareText(page)
	}
	return string(converted)
}

func newConverter() *converter.Converter {
	return converter.NewConverter(
		converter.WithPlugins(
			base.NewBasePlugin(),
			commonmark.NewCommonmarkPlugin(),
			table.NewTablePlugin(table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal)),
		),
		// A backslash put into a secret would hide it from redaction.
		converter.WithEscapeMode(converter.EscapeModeDisabled),
	)
}

// isLargeSpan is true of a span of more than one digit, by which one cell could become millions.
func isLargeSpan(attr html.Attribute) bool {
	isSpan := attr.Key == "colspan" || attr.Key == "rowspan"
	return isSpan && len(attr.Val) > 1
}

// conversionCost measures what it would take to convert a page.
type conversionCost struct {
	work      int
	nodes     int
	rows      int
	widestRow int
}

// add measures a tree. It stops and reports false as soon as a bound is passed.
func (c *conversionCost) add(node *html.Node, depth int) bool {
	if node.Data == "blockquote" || node.Data == "li" {
		depth += indentDepth
	}
	c.work += depth * (len(node.Data) + markupBytes)
	c.nodes++

	children := 0
	for child := range node.ChildNodes() {
		if depth > maxDepth || !c.add(child, depth+1) {
			return false
		}
		children++
	}
	if node.Data == "tr" {
		c.rows++
		c.widestRow = max(c.widestRow, children)
	}
	return c.work <= maxWork && c.nodes <= maxNodes && c.rows*c.widestRow <= maxCells
}

// bareText returns the text of a page without its scripts and styles, each piece on a line of its own.
func bareText(page string) string {
	var out strings.Builder
	inScriptOrStyle := false
	tokens := html.NewTokenizer(strings.NewReader(page))
	for {
		switch tokens.Next() {
		case html.ErrorToken:
			return out.String()
		case html.TextToken:
			line := strings.TrimSpace(string(tokens.Text()))
			if line != "" && !inScriptOrStyle {
				out.WriteString(line + "\n")
			}
		case html.StartTagToken:
			name, _ := tokens.TagName()
			inScriptOrStyle = string(name) == "script" || string(name) == "style"
		default:
			inScriptOrStyle = false
		}
	}
}
