package secret

import (
	"slices"
	"strings"
)

// Scrub returns an environment without the variables that hold a secret, declared or not, or are named as if they did.
func (s *Set) Scrub(environ []string) []string {
	var found Set
	found.addEnviron(environ)
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return IsCredentialName(name) || found.Hide(s.HideDeclared(entry)) != entry
	})
}
