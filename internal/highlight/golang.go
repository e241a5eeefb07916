package highlight

import (
	"go/scanner"
	"go/token"
	"strings"
)

// splitGo uses the language's own scanner, which goes on past any fault.
func splitGo(code string) []Span {
	file := token.NewFileSet().AddFile("", -1, len(code))
	var tokens scanner.Scanner
	tokens.Init(file, []byte(code), nil, scanner.ScanComments)

	var spans []Span
	taken := 0
	for {
		position, found, literal := tokens.Scan()
		if found == token.EOF {
			return append(spans, Span{Text: code[taken:]})
		}

		start := file.Offset(position)
		kind := kindOfGo(found)
		if kind == Other || start < taken || !strings.HasPrefix(code[start:], literal) {
			continue
		}
		spans = append(spans, Span{Text: code[taken:start]}, Span{Kind: kind, Text: literal})
		taken = start + len(literal)
	}
}

func kindOfGo(found token.Token) Kind {
	switch {
	case found.IsKeyword():
		return Keyword
	case found == token.STRING, found == token.CHAR:
		return String
	case found == token.COMMENT:
		return Comment
	case found == token.INT, found == token.FLOAT, found == token.IMAG:
		return Number
	default:
		return Other
	}
}
