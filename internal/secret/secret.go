// Package secret keeps keys out of output and out of the environment of commands.
//
// There are two kinds of secret. A declared one, such as a provider's key, is masked and kept from commands. A
// found one comes from a .env file, a key file or a variable with a telling name. It is only masked, since programs
// need it.
package secret

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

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
	// values are the declared secrets.
	values []string
	found  found
	// maskedFound is set once a found secret has been masked.
	maskedFound atomic.Bool

	// searching guards trees, which has what is known of each workspace's files, by its path.
	searching sync.Mutex
	trees     map[string]*tree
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
}

// AddVariables marks environment variables, and their present values, as secret.
func (s *Set) AddVariables(names ...string) {
	for _, name := range names {
		s.addVariableName(name)
		s.Add(os.Getenv(name))
	}
}

// Withhold is [Set.AddVariables], but masks no value that only says where something is, as a path or a region does.
func (s *Set) Withhold(names ...string) {
	settings := []string{"REGION", "PROFILE", "HOST", "CONTEXT", "NAMESPACE", "PROJECT", "USER", "ENV"}
	for _, name := range names {
		s.addVariableName(name)
		lastWord := name[strings.LastIndex(name, "_")+1:]
		if value := os.Getenv(name); !IsPath(value) && !slices.Contains(settings, lastWord) {
			s.Add(value)
		}
	}
}

// IsPath reports whether a value names a file in a folder that exists. A key may start with a slash too.
func IsPath(value string) bool {
	first, _, _ := strings.Cut(value, string(filepath.ListSeparator))
	folder := filepath.Dir(first)
	_, err := os.Stat(folder)
	return filepath.IsAbs(first) && folder != filepath.Dir(folder) && err == nil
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

// Hide replaces every secret in content with [Mask], and so the body of any private key.
func (s *Set) Hide(content string) string { return s.HideUnlessIn(content, "") }

// HideInPart is [Set.Hide] for some lines of a text, which may hold only a few lines of a secret that has several.
func (s *Set) HideInPart(lines string) string {
	lines = s.Hide(lines)

	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, value := range s.values {
		if !strings.Contains(value, "\n") {
			continue
		}
		for part := range strings.Lines(value) {
			if part = strings.TrimSpace(part); len(part) >= minLength {
				lines = strings.ReplaceAll(lines, part, Mask)
			}
		}
	}
	return lines
}

// HideUnlessIn is [Set.Hide], but leaves the found secrets that are also in the text known.
func (s *Set) HideUnlessIn(content, known string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()

	// A declared secret is often found as well, by the name of its variable. It counts as declared.
	spans := slices.DeleteFunc(s.found.spansIn(content), func(at span) bool {
		value := content[at.start:at.end]
		return strings.Contains(known, value) || slices.Contains(s.values, value)
	})
	if len(spans) > 0 {
		s.maskedFound.Store(true)
	}
	return mask(content, append(spans, s.declaredIn(content)...))
}

// HideDeclared is [Set.Hide] for the declared secrets alone.
func (s *Set) HideDeclared(content string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return mask(content, s.declaredIn(content))
}

func (s *Set) declaredIn(content string) []span {
	var spans []span
	for _, value := range s.values {
		spans = append(spans, occurrences(content, value)...)
	}
	return spans
}

// HasMaskedFound reports whether a found secret has been masked anywhere.
func (s *Set) HasMaskedFound() bool { return s.maskedFound.Load() }

// HideJSON is [Set.Hide] for the strings of a valid JSON document, however they are escaped.
func (s *Set) HideJSON(data []byte) []byte {
	return text.MapJSON(data, s.Hide)
}

// Environ returns the process's environment without the variables that are marked as secret, or whose
// whole value is a declared secret.
func (s *Set) Environ() []string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return slices.Contains(s.variables, name) || slices.Contains(s.values, value)
	})
}
