//go:build !linux && !darwin

package ui

import "os"

// discardTyped does nothing on this system, so a line that was typed ahead is read as the answer.
func discardTyped(*os.File) {}
