package toolchain

import (
	"iter"
	"slices"
	"strings"
	"unicode"
)

// placeholder stands for a credential where a build would miss the setting itself.
const placeholder = "hidden-by-bamboo"

// holdsCredentials reports whether the text of a settings file, comments included, seems to hold a credential.
// It knows no format, and errs towards yes.
func holdsCredentials(text string) bool {
	for line := range strings.Lines(text) {
		if withoutLogins(line) != line {
			return true
		}
		for start, end := range names(line) {
			value, ok := valueAfter(line[end:])
			isClosingTag := strings.HasSuffix(line[:start], "</")
			if ok && !isClosingTag && isCredential(line[start:end], value) {
				return true
			}
		}
	}
	return false
}

// names yields the start and end of all that could be a setting's name in a text.
func names(text string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		start := 0
		for end := 0; end <= len(text); end++ {
			if end < len(text) && isNameByte(text[end]) {
				continue
			}
			if end > start && !yield(start, end) {
				return
			}
			start = end + 1
		}
	}
}

func isNameByte(b byte) bool {
	isAlphanumeric := 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9'
	return isAlphanumeric || b == '_' || b == '-' || b == '.'
}

// valueAfter returns the value that follows a name in any of the formats, and false if none can.
func valueAfter(rest string) (string, bool) {
	rest = strings.TrimLeft(rest, `"'`)
	if rest == "" || !strings.ContainsRune("=:> \t", rune(rest[0])) {
		return "", false
	}
	value, _, _ := strings.Cut(strings.TrimLeft(rest, "=:> \t"), "</")
	return value, true
}

// isCredential reports whether a setting is a credential. One that only names a variable is not, since commands have
// the variable anyway. An empty one is, since its value may be on the next line.
func isCredential(name, value string) bool {
	value = strings.Trim(value, " \t\r\n\"'")
	if value == "true" || value == "false" || isReference(value) {
		return false
	}
	if strings.Contains(value, "@") && !strings.Contains(value, "://") && isProxySetting(name) {
		return true // user:password@host
	}
	return isCredentialName(name)
}

// isReference reports whether a value is ${NAME} and no more. An empty default value may follow the name.
func isReference(value string) bool {
	name, opens := strings.CutPrefix(value, "${")
	name, closes := strings.CutSuffix(name, "}")
	return opens && closes && !strings.ContainsAny(strings.TrimRight(name, ":-?"), ":-{} ")
}

func isCredentialName(name string) bool {
	words := wordsOf(name)
	if len(words) == 0 {
		return false
	}
	switch words[len(words)-1] {
	case "file", "path", "dir", "url", "id", "alias", "type", "provider", "providers":
		return false
	}

	joined := strings.Join(words, "")
	for _, part := range []string{"password", "passwd", "passphrase", "secret", "token", "apikey", "httpheaders"} {
		if strings.Contains(joined, part) {
			return true
		}
	}
	return slices.ContainsFunc(words, func(word string) bool {
		switch word {
		case "key", "pass", "pwd", "pw", "pat", "otp", "auth", "authorization", "login", "credentials", "creds":
			return true
		}
		return false
	})
}

// isProxySetting reports whether a setting chooses an HTTP proxy, or the hosts that bypass it.
func isProxySetting(name string) bool {
	switch strings.Join(wordsOf(name), "") {
	case "proxy", "httpproxy", "httpsproxy", "noproxy":
		return true
	}
	return false
}

// wordsOf splits a name into lower-case words, at all but letters and where a capital follows a small letter.
func wordsOf(name string) []string {
	var spaced strings.Builder
	var previous rune
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

// cleanValue takes out the credentials that are part of a longer value: those in URLs, and options such as
// -Dname=value.
func cleanValue(value string) string {
	value = withoutLogins(value)

	var clean strings.Builder
	copied := 0
	for start, end := range names(value) {
		given, isAssignment := strings.CutPrefix(value[end:], "=")
		if !isAssignment || start < copied {
			continue
		}
		given = firstWord(given)
		if isCredential(value[start:end], given) {
			clean.WriteString(value[copied:end] + "=" + placeholder)
			copied = end + len("=") + len(given)
		}
	}
	return clean.String() + value[copied:]
}

// firstWord returns the text up to the first space or quote, or all that is in the quotes with which it starts.
func firstWord(text string) string {
	if text != "" && (text[0] == '"' || text[0] == '\'') {
		if length := strings.IndexByte(text[1:], text[0]); length >= 0 {
			return text[:length+2]
		}
		return text
	}
	if end := strings.IndexAny(text, " \t\n\""); end >= 0 {
		return text[:end]
	}
	return text
}

// withoutLogins takes user:password@ out of each URL in a text. A user alone goes too, as it is often a token.
func withoutLogins(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	pieces := strings.Split(text, "//")
	for i := 1; i < len(pieces); i++ {
		authority := pieces[i]
		if end := strings.IndexAny(authority, "/ \t\n\"<"); end >= 0 {
			authority = authority[:end]
		}
		at := strings.LastIndexByte(authority, '@')
		if at < 0 {
			continue
		}

		user, password, hasPassword := strings.Cut(authority[:at], ":")
		isSSHUser := !hasPassword && strings.HasSuffix(pieces[i-1], "ssh:")
		if !isSSHUser && !isReference(password) && (hasPassword || !isReference(user)) {
			pieces[i] = pieces[i][at+1:]
		}
	}
	return strings.Join(pieces, "//")
}
