package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/bamboo/bamboo/internal/paths"
)

// The Landlock ABI versions that added what the sandbox uses.
const (
	abiRefer       = 2
	abiTruncate    = 3
	abiScopes      = 6
	abiUnixSockets = 9
)

const (
	sharedMemory = "/dev/shm"

	readAccess = ll.AccessFSExecute | ll.AccessFSReadFile
	// writeAccess leaves out making devices, by which root could reach a disk.
	writeAccess = readAccess | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSRefer | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile |
		ll.AccessFSMakeDir | ll.AccessFSMakeReg | ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeSym
	// fileAccess is the rights that may be given on something other than a folder.
	fileAccess = readAccess | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSResolveUnix
)

// ruleset is a Landlock ruleset being built.
type ruleset struct {
	fd      int
	handled uint64
	// holes are the places to leave out of every grant.
	holes []string
}

// landlock restricts the calling thread. (The library's own API restricts the whole process.)
func landlock(s *setup) error {
	attr := ll.RulesetAttr{HandledAccessFS: writeAccess&^(ll.AccessFSRefer|ll.AccessFSTruncate) | ll.AccessFSMakeChar | ll.AccessFSMakeBlock}
	if s.ABI >= abiRefer {
		attr.HandledAccessFS |= ll.AccessFSRefer
	}
	if s.ABI >= abiTruncate {
		attr.HandledAccessFS |= ll.AccessFSTruncate
	}
	if s.ABI >= abiScopes {
		attr.Scoped = ll.ScopeSignal
	}
	if s.ABI >= abiUnixSockets && !s.Spec.Network {
		attr.HandledAccessFS |= ll.AccessFSResolveUnix
		attr.Scoped |= ll.ScopeAbstractUnixSocket
	}
	fd, err := ll.LandlockCreateRuleset(&attr, 0)
	if err != nil {
		return os.NewSyscallError("landlock_create_ruleset", err)
	}
	defer unix.Close(fd)
	r := ruleset{fd: fd, handled: attr.HandledAccessFS}
	if !s.Namespaces { // else mounts have hidden them
		r.holes = s.Spec.Hidden
	}
	err = errors.Join(
		r.grant(writeAccess, append(s.Spec.writable(), s.Spec.Temp)...),
		r.grant(ll.AccessFSResolveUnix|readAccess, s.Spec.Workspaces...),
		r.grant(writeAccess, "/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts"),
		r.grant(readAccess, "/dev/random", "/dev/urandom"))
	if !slices.ContainsFunc(s.Spec.Workspaces, func(dir string) bool { return paths.Within(sharedMemory, dir) }) {
		err = errors.Join(err, r.grant(writeAccess, sharedMemory))
	}
	r.holes = append(r.holes, "/dev") // root could read a hidden file off the disk
	if err := errors.Join(err, r.grant(readAccess, "/")); err != nil {
		return err
	}
	return os.NewSyscallError("landlock_restrict_self", ll.LandlockRestrictSelf(fd, 0))
}

// grant allows access below each path. Landlock can only add, so a folder with a hole in it gets
// nothing itself, and its other entries are granted one by one.
func (r *ruleset) grant(access uint64, places ...string) (err error) {
	for _, path := range places {
		switch {
		case within(r.holes, path):
		case slices.ContainsFunc(r.holes, func(hole string) bool { return paths.Within(path, hole) }):
			entries, _ := os.ReadDir(path) // what cannot be listed stays closed
			for _, entry := range entries {
				err = errors.Join(err, r.grant(access, filepath.Join(path, entry.Name())))
			}
		default:
			err = errors.Join(err, r.add(access, path))
		}
	}
	return err
}

func (r *ruleset) add(access uint64, path string) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil // what is not there needs no rule
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil || stat.Mode&unix.S_IFMT == unix.S_IFLNK {
		return nil // a link is judged by its target
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		access &= fileAccess
	}
	return os.NewSyscallError("landlock_add_rule "+path, ll.LandlockAddPathBeneathRule(r.fd, &ll.PathBeneathAttr{AllowedAccess: access & r.handled, ParentFd: fd}, 0))
}
