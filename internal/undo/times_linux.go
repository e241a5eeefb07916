package undo

import (
	"time"

	"golang.org/x/sys/unix"
)

// timesOf returns the times of a path, without following a link.
func timesOf(path string) (fileTimes, error) {
	var stat unix.Statx_t
	const wanted = unix.STATX_BTIME | unix.STATX_CTIME | unix.STATX_MTIME
	if err := unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, wanted, &stat); err != nil {
		return fileTimes{}, err
	}

	times := fileTimes{
		modified: time.Unix(stat.Mtime.Sec, int64(stat.Mtime.Nsec)),
		changed:  time.Unix(stat.Ctime.Sec, int64(stat.Ctime.Nsec)),
	}
	if stat.Mask&unix.STATX_BTIME != 0 && stat.Btime.Sec != 0 {
		times.born = time.Unix(stat.Btime.Sec, int64(stat.Btime.Nsec))
	}
	return times, nil
}

// fileClock returns the earliest time that a file written from now on can be given. The kernel stamps files by a
// clock that is up to a tick behind.
func fileClock() time.Time {
	var now unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &now); err != nil {
		return time.Now()
	}
	return time.Unix(now.Unix())
}
