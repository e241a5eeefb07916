package text

import (
	"fmt"

	"github.com/aymanbagabas/go-udiff"
)

const (
	maxDiffInput  = 2_000_000 // The most bytes that are compared, both versions together.
	maxDiffOutput = 100_000   // The most bytes of a diff that are shown.
)

// Diff shows people a change to a file, in unified form. It is not a patch: line endings are
// hidden, and a very large change is cut short.
func Diff(name, before, after string) string {
	oldLabel := "a/" + name
	newLabel := "b/" + name

	if len(before)+len(after) > maxDiffInput {
		sizes := fmt.Sprintf("%s before, %s after", Size(len(before)), Size(len(after)))
		return fmt.Sprintf("--- %s\n+++ %s\n@@ too large to show: %s @@\n", oldLabel, newLabel, sizes)
	}

	diff := udiff.Unified(oldLabel, newLabel, Valid(LF(before)), Valid(LF(after)))
	return Clip(diff, maxDiffOutput)
}
