//go:build !linux && !darwin

package undo

import (
	"os"
	"time"
)

// timesOf returns the times of a path, without following a link. Only that of its last write is known here.
func timesOf(path string) (fileTimes, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return fileTimes{}, err
	}
	return fileTimes{modified: info.ModTime(), changed: info.ModTime()}, nil
}

// fileClock returns the earliest time that a file written from now on can be given.
func fileClock() time.Time { return time.Now() }
