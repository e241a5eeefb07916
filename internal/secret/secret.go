// Package secret keeps keys out of output and out of the environment of commands.
package secret

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/text"
)

// Mask stands where a secret was.
const Mask = "[redacted]"

// minLen keeps placeholder keys such as "none" or "ollama" from being masked in ordinary text.
const minLen = 8

// Set holds the secrets of one run. The zero value is empty and ready for concurrent use.
type Set struct {
	mu        sync.RWMutex
	variables []string
	values    []string // longest first, so a secret that contains another goes whole
}

// AddVariables marks environment variables, and their present values, as secret.
func (s *Set) AddVariables(names ...string) {
	s.mu.Lock()
	s.variables = slices.Compact(slices.Sorted(slices.Values(append(s.variables, names...))))
	s.mu.Unlock()
	for _, name := range names {
		s.Add(os.Getenv(name))
	}
}

// Add marks a value as secret.
func (s *Set) Add(value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if value = strings.TrimSpace(value); len(value) >= minLen && !slices.Contains(s.values, value) {
		s.values = append(s.values, value)
		slices.SortFunc(s.values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	}
}

// AddHeader marks the value of an HTTP header as secret, less its scheme, if its name suggests a credential.
func (s *Set) AddHeader(name, value string) {
	if words := strings.Fields(value); len(words) > 0 && Suggested(name) {
		s.Add(words[len(words)-1])
	}
}

// AddPrivateHeaders marks the values of all headers as secret, but for those that describe content.
func (s *Set) AddPrivateHeaders(headers map[string]string) {
	for name, value := range headers {
		if !slices.Contains([]string{"accept", "content-type", "user-agent"}, strings.ToLower(name)) {
			s.Add(value)
			s.AddHeader(name, value)
		}
	}
}

// Suggested reports whether a header or variable of this name is likely to hold a credential.
func Suggested(name string) bool {
	return slices.ContainsFunc([]string{"auth", "key", "token", "secret", "pass", "credential", "cookie", "dsn"},
		func(word string) bool { return strings.Contains(strings.ToLower(name), word) })
}

// Hide replaces every secret in content with [Mask].
func (s *Set) Hide(content string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, value := range s.values {
		content = strings.ReplaceAll(content, value, Mask)
	}
	return content
}

// HideJSON is [Set.Hide] for the strings of a JSON document, however they are escaped.
func (s *Set) HideJSON(data []byte) []byte { return text.MapJSON(data, s.Hide) }

// Environ returns the process's environment without the variables that are, or hold, a secret.
func (s *Set) Environ() []string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return slices.Contains(s.variables, name) || slices.Contains(s.values, value)
	})
}
