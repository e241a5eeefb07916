package secret

import (
	"regexp"
	"strings"
	"sync"
)

const (
	// A stretch of base64 in a key's block is taken for a line of the key if it has fullKeyLine bytes, or has
	// minKeyLine and looks random.
	minKeyLine  = 16
	fullKeyLine = 40
	// maxKeyHeaders is how many lines without any of the key may come together, such as Proc-Type and DEK-Info.
	maxKeyHeaders = 4
	// maxKeySize is the most that one block is taken to hold.
	maxKeySize = 20_000

	keyWords = "PRIVATE KEY"
	keyEnd   = "-----END "
)

var keyBegin = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----`)
})

func isBase64(c byte) bool { return isLetter(c) || isDigit(c) || c == '+' || c == '/' || c == '=' }

// keyBodies returns the lines of base64 in the PEM blocks of private keys. All else stays, such as the names and
// numbers that a search puts before each line, and code that only mentions such a block.
func keyBodies(content string) []span {
	if !strings.Contains(content, keyWords) {
		return nil
	}
	var spans []span
	for _, header := range keyBegin().FindAllStringIndex(content, -1) {
		start := header[1]
		block, _, closed := strings.Cut(content[start:min(len(content), start+maxKeySize)], keyEnd)
		for _, at := range keyLinesOf(block, closed) {
			spans = append(spans, span{start: start + at.start, end: start + at.end})
		}
	}
	return spans
}

// keyLinesOf takes what follows a block's first line, and whether the block's last line comes after that.
func keyLinesOf(block string, closed bool) []span {
	// A key in a JSON string has its line breaks escaped, and one that a shell has split has spaces for them.
	block = strings.NewReplacer(`\\n`, "  \n", `\n`, " \n", `\\r`, "   ", `\r`, "  ").Replace(block)
	if !strings.Contains(block, "\n") {
		block = strings.ReplaceAll(block, " ", "\n")
	}

	var spans []span
	offset := 0
	linesWithout := 0
	lines := strings.Split(block, "\n")
	for i, line := range lines {
		// A key's last line may be of any length. The piece after it is the start of the line that ends the block.
		followsKey := len(spans) > 0 && linesWithout == 0
		isAlone := i == 1 && len(runsOf(line, isBase64, 1)) == 1
		mayBeLast := closed && i == len(lines)-2 && (followsKey || isAlone)
		runs := keyRuns(line, mayBeLast)
		for _, run := range runs {
			spans = append(spans, span{start: offset + run.start, end: offset + run.end})
		}
		offset += len(line) + 1

		linesWithout++
		if len(runs) > 0 {
			linesWithout = 0
		}
		if linesWithout > maxKeyHeaders {
			break
		}
	}
	return spans
}

func keyRuns(line string, mayBeLast bool) []span {
	end := len(strings.TrimRight(line, " \t\r\"'\\,"))
	var kept []span
	for _, run := range runsOf(line, isBase64, 2) {
		if isCode(line, run) {
			continue
		}
		length := run.end - run.start
		isRandom := length >= minKeyLine && looksRandom(line[run.start:run.end])
		if length >= fullKeyLine || isRandom || mayBeLast && run.end == end {
			kept = append(kept, run)
		}
	}
	return kept
}

// isCode reports whether a stretch of base64 is rather a rule of equals signs, a call or an item of a list.
func isCode(line string, run span) bool {
	word := line[run.start:run.end]
	after := line[run.end:]
	isRule := len(word) >= minKeyLine && strings.Trim(word, "=/+") == ""
	isName := len(word) < fullKeyLine && (strings.HasPrefix(after, "(") || strings.HasPrefix(after, ","))
	return isRule || isName
}
