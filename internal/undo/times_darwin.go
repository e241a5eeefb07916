package undo

import (
	"syscall"
	"time"
)

// timesOf returns the times of a path, without following a link.
func timesOf(path string) (fileTimes, error) {
	var stat syscall.Stat_t
	if err := syscall.Lstat(path, &stat); err != nil {
		return fileTimes{}, err
	}
	return fileTimes{
		born:     time.Unix(stat.Birthtimespec.Unix()),
		modified: time.Unix(stat.Mtimespec.Unix()),
		changed:  time.Unix(stat.Ctimespec.Unix()),
	}, nil
}

// fileClock returns the earliest time that a file written from now on can be given.
func fileClock() time.Time { return time.Now() }
