package registry

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/egress"
	"github.com/bamboo/bamboo/internal/paths"
)

// maxSettingsBytes is the size of the largest settings file that is read.
const maxSettingsBytes = 1_000_000

// settings is what the user's files and variables say about one tool.
type settings struct {
	*user
	// path is the tool's program, or empty if it is not installed.
	path string
	// urls are where the tool downloads from. They may hold passwords, so they are never stored or shown.
	urls []string
	// obstacle says why the tool must not be run, if it would read something that is not trusted.
	obstacle string
	// inputs is everything that was read, for the fingerprint.
	inputs []string
}

func readSettings(u *user, t tool) *settings {
	s := &settings{user: u, path: u.program(t.programs...)}
	if info, err := os.Stat(s.path); err == nil {
		s.inputs = append(s.inputs, fmt.Sprint(realPath(s.path), info.Size(), info.ModTime().Unix()))
	}
	for _, entry := range slices.Sorted(slices.Values(u.env)) {
		if hasAnyPrefix(strings.ToUpper(entry), t.variables...) {
			s.inputs = append(s.inputs, entry)
		}
	}
	t.read(s)

	// The sandbox hides bamboo's data wherever that is, but a project may have come with some.
	if u.untrusted.foldersHold(realPath(storeFolder())) {
		s.obstacle = "bamboo's data folder is inside the project or a writable folder"
	}
	return s
}

// fingerprint changes whenever the tool may have come to download from elsewhere.
func (s *settings) fingerprint() string {
	everything := slices.Concat(s.inputs, slices.Sorted(slices.Values(s.urls)))
	sum := sha256.Sum256([]byte(strings.Join(everything, "\x00")))
	return hex.EncodeToString(sum[:])
}

// file returns the text of a settings file. One that is missing, unreadable or not trusted is empty.
func (s *settings) file(path string) string {
	if !filepath.IsAbs(path) || path == os.DevNull {
		return ""
	}
	if s.untrusted.reachedBy(path) {
		s.obstacle = "commands can write " + path
		return ""
	}
	content, err := paths.ReadText(path, maxSettingsBytes)
	if err != nil {
		return ""
	}

	s.inputs = append(s.inputs, path, content)
	for line := range strings.Lines(content) {
		if !isComment(line) && s.untrusted.namedIn(line) && !setsOutputFolder(line) {
			s.obstacle = path + " names a place that commands can write"
		}
	}
	return content
}

// isComment knows the comments of every format here. In an .npmrc, // with no space after it starts a key.
func isComment(line string) bool {
	return hasAnyPrefix(strings.TrimSpace(line), "#", ";", "// ", "<!--", "|", "* ")
}

// setsOutputFolder reports whether a line of settings says where a tool keeps things. Probes have their own
// folders for that.
func setsOutputFolder(line string) bool {
	key := firstWord(strings.TrimLeft(strings.ToLower(line), " \t<\""), " \t=:>\"")
	words := []string{"cache", "store", "tmp", "target", "logs", "localrepository", "globalfolder", "gopath", "gobin"}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(key, word) })
}

// add notes places to download from. Only http:// and https:// ones will count.
func (s *settings) add(urls ...string) {
	s.urls = append(s.urls, urls...)
}

// addresses returns the HOST:PORT of each URL, in order and each once.
func (s *settings) addresses() []string {
	var addresses []string
	for _, location := range s.urls {
		if address, ok := addressOf(location); ok {
			addresses = append(addresses, address)
		}
	}
	return sortedSet(addresses)
}

// addressOf returns the HOST:PORT of an HTTP or HTTPS URL. Only the host need be well formed: in settings, the
// password and the path often hold placeholders and characters that should have been escaped.
func addressOf(location string) (string, bool) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(location), "://")
	authority, path, _ := strings.Cut(rest, "/")
	host := authority[strings.LastIndexByte(authority, '@')+1:]

	// In "user:12/34@example.com", what looks like a port is the start of a password.
	if before, _, found := strings.Cut(path, "@"); found && host == authority && strings.Contains(host, ":") {
		if before != "" && !strings.Contains(before, "/") {
			return "", false
		}
	}
	target, err := url.Parse(scheme + "://" + host)
	if err != nil {
		return "", false
	}
	return egress.AddressOf(target)
}

// expand replaces ${NAME}, ${NAME-fallback} and ${NAME:-fallback} with the user's variables.
func (s *settings) expand(value string) string {
	return os.Expand(value, func(reference string) string {
		name, fallback, _ := strings.Cut(reference, "-")
		if value := s.variable(strings.TrimRight(name, ":?")); value != "" {
			return value
		}
		return fallback
	})
}

// assignments returns the KEY=VALUE lines of a file, without quotes and comments.
func assignments(content string) map[string]string {
	values := map[string]string{}
	for line := range strings.Lines(content) {
		key, value, found := strings.Cut(line, "=")
		if found && !isComment(line) {
			values[unquote(key)] = unquote(value)
		}
	}
	return values
}

// unquote returns what is between the quotes of a value, or else what comes before a comment.
func unquote(value string) string {
	value = strings.TrimSpace(value)
	if hasAnyPrefix(value, `"`, "'") {
		return firstWord(value[1:], value[:1])
	}
	value, _, _ = strings.Cut(value, " #")
	value, _, _ = strings.Cut(value, " ;")
	return strings.TrimSpace(value)
}

func sortedSet[T cmp.Ordered](values []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}
