package text

import (
	"fmt"

	"github.com/aymanbagabas/go-udiff"
)

const (
	maxDiffInput = 2_000_000
	maxDiff      = 100_000
)

// Diff shows people a change to a file, in unified form. It is not a patch: line endings are
// hidden, and a very large change is cut short.
func Diff(name, before, after string) string {
	if len(before)+len(after) > maxDiffInput {
		return fmt.Sprintf("--- a/%s\n+++ b/%[1]s\n@@ too large to show: %s before, %s after @@\n", name, Size(len(before)), Size(len(after)))
	}
	return Clip(udiff.Unified("a/"+name, "b/"+name, Valid(LF(before)), Valid(LF(after))), maxDiff)
}
