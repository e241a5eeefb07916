//go:build linux || darwin

package sandbox

import (
	"time"

	"golang.org/x/sys/unix"
)

// stamp differs after any change to a file, or to the entries of a folder. It is zero for what does not exist.
type stamp struct {
	inode uint64
	size  int64
	// changed is in nanoseconds since 1970. Unlike the time of modification, it cannot be set back.
	changed int64
}

func stampOf(path string) stamp {
	var stat unix.Stat_t
	if unix.Lstat(path, &stat) != nil {
		return stamp{}
	}
	return stamp{inode: stat.Ino, size: stat.Size, changed: stat.Ctim.Nano()}
}

func (s stamp) exists() bool { return s != stamp{} }

func (s stamp) age() time.Duration { return time.Since(time.Unix(0, s.changed)) }

// stamps remembers how some paths were.
type stamps map[string]stamp

func stampAll(places ...string) stamps {
	all := stamps{}
	for _, path := range places {
		all[path] = stampOf(path)
	}
	return all
}

// update takes the stamps again, and returns the paths that have changed, in no order.
func (s stamps) update() []string {
	var changed []string
	for path, old := range s {
		if now := stampOf(path); now != old {
			s[path] = now
			changed = append(changed, path)
		}
	}
	return changed
}
