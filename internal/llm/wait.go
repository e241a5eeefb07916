package llm

import (
	"net/http"
	"regexp"
	"strings"
	"time"
)

// waitInHeader returns how long the server asks its client to wait, or zero if it does not ask.
func waitInHeader(header http.Header) time.Duration {
	if wait := parseWait(header.Get("retry-after-ms") + "ms"); wait > 0 {
		return wait
	}
	value := header.Get("retry-after")
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	return parseWait(value + "s")
}

// waitInBody is [waitInHeader] for servers that give the wait in a field, or in a sentence such as "try again in 1m5s"
// or "retry after 20 seconds". A stream has no other place for it.
func waitInBody(body []byte) time.Duration {
	const (
		field    = `(?:retrydelay|retry_after|resets_in_seconds)[\\":\s]+([\d.]+)`
		length   = `[\d.]+ ?(?:milliseconds?|seconds?|secs?|minutes?|mins?|hours?|ms|s|m|h) ?`
		sentence = `(?:try again|retry) (?:in|after) ((?:` + length + `)+)\b`
	)
	said := strings.ToLower(string(body))
	if match := regexp.MustCompile(field).FindStringSubmatch(said); match != nil {
		return parseWait(match[1] + "s")
	}
	match := regexp.MustCompile(sentence).FindStringSubmatch(said)
	if match == nil {
		return 0
	}
	abbreviate := strings.NewReplacer(" ", "", "milliseconds", "ms", "millisecond", "ms", "seconds", "s", "second", "s",
		"secs", "s", "sec", "s", "minutes", "m", "minute", "m", "mins", "m", "min", "m", "hours", "h", "hour", "h")
	return parseWait(abbreviate.Replace(match[1]))
}

// parseWait returns zero if the text is no duration, and otherwise at least a millisecond, so that a wait of
// nothing is not taken for none.
func parseWait(written string) time.Duration {
	wait, err := time.ParseDuration(written)
	if err != nil {
		return 0
	}
	return max(wait, time.Millisecond)
}
