package sandbox

import (
	"os"
	"path/filepath"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// The Landlock ABI versions that added what the sandbox uses.
const (
	abiRefer       = 2
	abiTruncate    = 3
	abiScopes      = 6
	abiUnixSockets = 9
)

const sharedMemory = "/dev/shm"

const (
	readAccess = ll.AccessFSExecute | ll.AccessFSReadFile

	// writeAccess leaves out making devices, by which root could reach a disk.
	writeAccess = readAccess |
		ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSRefer |
		ll.AccessFSRemoveDir | ll.AccessFSRemoveFile |
		ll.AccessFSMakeDir | ll.AccessFSMakeReg | ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeSym

	// makeDeviceAccess is restricted everywhere and granted nowhere.
	makeDeviceAccess = ll.AccessFSMakeChar | ll.AccessFSMakeBlock

	// fileAccess is the rights that may be given on something other than a folder.
	fileAccess = readAccess | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSResolveUnix
)

// ruleset is a Landlock ruleset being built.
type ruleset struct {
	fd int
	// handled is the rights that the ruleset restricts. The kernel refuses a rule that grants any other.
	handled uint64
	// holes are the places to leave out of every grant.
	holes []string
}

// applyLandlock restricts the calling thread. The library's own API would restrict the whole process.
func applyLandlock(s *setup) error {
	attr := restrictions(s)
	fd, err := ll.LandlockCreateRuleset(&attr, 0)
	if err != nil {
		return os.NewSyscallError("landlock_create_ruleset", err)
	}
	defer unix.Close(fd)

	rules := ruleset{fd: fd, handled: attr.HandledAccessFS}
	if !s.Namespaces {
		// With namespaces, mounts have hidden these already.
		rules.holes = s.Spec.Hidden
	}
	if err := rules.grantSpills(&s.Spec); err != nil {
		return err
	}
	if err := rules.grantAccess(&s.Spec); err != nil {
		return err
	}
	if err := rules.grantSpec(&s.Spec); err != nil {
		return err
	}
	return os.NewSyscallError("landlock_restrict_self", ll.LandlockRestrictSelf(fd, 0))
}

// restrictions returns all that the ruleset denies unless a rule grants it, as far as the ABI allows.
func restrictions(s *setup) ll.RulesetAttr {
	const knownToFirstABI = (writeAccess | makeDeviceAccess) &^ (ll.AccessFSRefer | ll.AccessFSTruncate)

	attr := ll.RulesetAttr{HandledAccessFS: knownToFirstABI}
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
	return attr
}

// grantAccess lets commands reach the broker of their stand-ins, and a program with access reach through the holes.
func (r *ruleset) grantAccess(spec *Spec) error {
	granted := map[string]uint64{}
	if spec.StandIns != "" {
		granted[spec.StandIns] = readAccess | ll.AccessFSResolveUnix
	}
	if spec.IsForProgram {
		for _, path := range spec.Readable {
			granted[path] = readAccess
		}
		for _, path := range spec.writableWithTemp() {
			granted[path] = writeAccess
		}
	}

	for path, access := range granted {
		if err := r.addRule(access, path); err != nil {
			return err
		}
	}
	return nil
}

// grantSpec adds the rules for all that the spec allows.
func (r *ruleset) grantSpec(spec *Spec) error {
	if err := r.grant(writeAccess, spec.writableWithTemp()...); err != nil {
		return err
	}
	if err := r.grant(ll.AccessFSResolveUnix|readAccess, spec.Workspaces...); err != nil {
		return err
	}

	writableDevices := []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts"}
	if err := r.grant(writeAccess, writableDevices...); err != nil {
		return err
	}
	if err := r.grant(readAccess, "/dev/random", "/dev/urandom"); err != nil {
		return err
	}
	if !holdsAny(sharedMemory, spec.Workspaces) && !spec.IsForProgram {
		if err := r.grant(writeAccess, sharedMemory); err != nil {
			return err
		}
	}

	// The other devices stay closed, since root could read a hidden file off the disk.
	r.holes = append(r.holes, "/dev")
	return r.grant(readAccess, "/")
}

// grant allows access below each of the places, apart from the holes.
func (r *ruleset) grant(access uint64, places ...string) error {
	for _, place := range places {
		if err := r.grantBelow(access, place); err != nil {
			return err
		}
	}
	return nil
}

func (r *ruleset) grantBelow(access uint64, path string) error {
	if withinAny(r.holes, path) {
		return nil
	}
	if !holdsAny(path, r.holes) {
		return r.addRule(access, path)
	}

	// Landlock can only add, so a folder with a hole in it gets nothing itself, and its other entries
	// are granted one by one. What cannot be listed stays closed.
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if err := r.grantBelow(access, filepath.Join(path, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

func (r *ruleset) addRule(access uint64, path string) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil // What is not there needs no rule.
	}
	defer unix.Close(fd)

	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return nil // Without a rule it stays closed.
	}
	fileType := stat.Mode & unix.S_IFMT
	if fileType == unix.S_IFLNK {
		return nil // A link is judged by its target.
	}
	if fileType != unix.S_IFDIR {
		access &= fileAccess
	}

	rule := ll.PathBeneathAttr{AllowedAccess: access & r.handled, ParentFd: fd}
	return os.NewSyscallError("landlock_add_rule "+path, ll.LandlockAddPathBeneathRule(r.fd, &rule, 0))
}
