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

// minLength keeps placeholder keys such as "none" or "ollama" from being masked in ordinary text.
const minLength = 8

// credentialWords are the parts of a name that suggest a credential.
var credentialWords = []string{"auth", "key", "token", "secret", "pass", "credential", "cookie", "dsn"}

// contentHeaders are the HTTP headers that describe a request, and never prove who sent it.
var contentHeaders = []string{"accept", "content-type", "user-agent"}

// Set holds the secrets of one run. The zero value is empty and ready for concurrent use.
type Set struct {
	mu sync.RWMutex
	// variables are the names of the environment variables that are secret.
	variables []string
	// values are kept longest first, so that a secret that contains another is masked whole.
	values []string
}

// Add marks a value as secret, without the white space around it. A very short value is left out.
func (s *Set) Add(value string) {
	value = strings.TrimSpace(value)
	if len(value) < minLength {
		return
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if slices.Contains(s.values, value) {
		return
	}
	s.values = append(s.values, value)
	slices.SortFunc(s.values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
}

// AddVariables marks environment variables, and their present values, as secret.
func (s *Set) AddVariables(names ...string) {
	for _, name := range names {
		s.addVariableName(name)
		s.Add(os.Getenv(name))
	}
}

func (s *Set) addVariableName(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.variables, name) {
		s.variables = append(s.variables, name)
	}
}

// AddHeader marks the value of an HTTP header as secret if its name suggests a credential. Only the
// last word is taken, which leaves out a scheme such as "Bearer".
func (s *Set) AddHeader(name, value string) {
	words := strings.Fields(value)
	if len(words) > 0 && IsCredentialName(name) {
		s.Add(words[len(words)-1])
	}
}

// AddPrivateHeaders marks the values of all headers as secret, except those that describe content.
func (s *Set) AddPrivateHeaders(headers map[string]string) {
	for name, value := range headers {
		if slices.Contains(contentHeaders, strings.ToLower(name)) {
			continue
		}
		s.Add(value)
		s.AddHeader(name, value)
	}
}

// IsCredentialName reports whether a header or variable of this name is likely to hold a credential.
func IsCredentialName(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(credentialWords, func(word string) bool { return strings.Contains(name, word) })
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

// HideJSON is [Set.Hide] for the strings of a valid JSON document, however they are escaped.
func (s *Set) HideJSON(data []byte) []byte {
	return text.MapJSON(data, s.Hide)
}

// Environ returns the process's environment without the variables that are marked as secret, or whose
// whole value is a secret.
func (s *Set) Environ() []string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return slices.Contains(s.variables, name) || slices.Contains(s.values, value)
	})
}
