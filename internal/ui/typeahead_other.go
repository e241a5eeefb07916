//go:build !linux && !darwin

package ui

import "os"

func discardTyped(*os.File) {}
