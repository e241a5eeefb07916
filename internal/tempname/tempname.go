// Package tempname names the temporary files that bamboo writes among a user's files, and clears up those that a
// killed process has left.
//
// A name says which process made it and where, and ends in a checksum, so that no name of a user's passes for one.
package tempname

import (
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	prefix = ".bamboo-"
	// foreignLifetime is how long a file is left alone if it is from another machine or container, whose
	// processes cannot be seen from here.
	foreignLifetime = 24 * time.Hour
)

// thisPlace stands for the set of processes among which this one's id is unique.
var thisPlace = sync.OnceValue(func() string {
	host, _ := os.Hostname()
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return checksum(host + namespace)
})

// New returns a name for a file that this process will soon rename or remove.
func New() string {
	return nameFor(os.Getpid(), thisPlace())
}

func nameFor(pid int, place string) string {
	name := fmt.Sprintf("%s%d-%s-%.12s", prefix, pid, place, rand.Text())
	return name + "-" + checksum(name)
}

func checksum(s string) string {
	return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(s)))
}

// Is reports whether a name came from [New], in any process.
func Is(name string) bool {
	_, _, ok := parse(name)
	return ok
}

func parse(name string) (pid int, place string, ok bool) {
	rest, hasPrefix := strings.CutPrefix(name, prefix)
	if !hasPrefix {
		return 0, "", false
	}
	fields := strings.Split(rest, "-")
	if len(fields) != 4 || fields[3] != checksum(strings.TrimSuffix(name, "-"+fields[3])) {
		return 0, "", false
	}
	pid, err := strconv.Atoi(fields[0])
	return pid, fields[1], err == nil
}

// Clear removes the abandoned temporary files in a folder, as far as it can.
func Clear(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if Is(entry.Name()) {
			RemoveIfAbandoned(filepath.Join(folder, entry.Name()))
		}
	}
}

// RemoveIfAbandoned removes a temporary file whose process has ended. It leaves anything else.
func RemoveIfAbandoned(path string) {
	pid, place, ok := parse(filepath.Base(path))
	if !ok {
		return
	}
	info, err := os.Lstat(path)
	if err != nil {
		return
	}

	abandoned := time.Since(info.ModTime()) > foreignLifetime
	if place == thisPlace() {
		abandoned = hasEnded(pid)
	}
	if abandoned {
		_ = os.Remove(path)
	}
}

func hasEnded(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = process.Release() }()
	return errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
