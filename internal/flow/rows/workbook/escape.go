package workbook

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// A workbook spells a character that XML cannot hold as _x001B_. The library leaves that to its caller.
var (
	escapedPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)
	})
	unsafePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`_x[0-9A-Fa-f]{4}|[\x00-\x08\x0b-\x1f]`)
	})
)

func unescape(stored string) string {
	if !strings.Contains(stored, "_x") {
		return stored
	}
	return escapedPattern().ReplaceAllStringFunc(stored, func(escaped string) string {
		code, _ := strconv.ParseUint(escaped[2:6], 16, 16) // The pattern has checked it.
		return string(rune(code))
	})
}

// escape also escapes the underscore of text that only looks escaped.
func escape(value string) string {
	return unsafePattern().ReplaceAllStringFunc(value, func(unsafe string) string {
		return fmt.Sprintf("_x%04X_%s", unsafe[0], unsafe[1:])
	})
}
