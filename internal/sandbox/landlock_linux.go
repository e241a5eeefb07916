package sandbox

import (
	"os"
	"path/filepath"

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
	readAccess = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE

	// writeAccess leaves out making devices, by which root could reach a disk.
	writeAccess = readAccess |
		unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SOCK |
		unix.LANDLOCK_ACCESS_FS_MAKE_FIFO | unix.LANDLOCK_ACCESS_FS_MAKE_SYM

	// makeDeviceAccess is restricted everywhere and granted nowhere.
	makeDeviceAccess = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK

	// fileAccess is the rights that may be given on something other than a folder.
	fileAccess = readAccess |
		unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
)

// ruleset is a Landlock ruleset being built.
type ruleset struct {
	fd int
	// handled is the rights that the ruleset restricts. The kernel refuses a rule that grants any other.
	handled uint64
	// holes are the places to leave out of every grant.
	holes []string
}

// applyLandlock restricts the calling thread.
func applyLandlock(s *setup) error {
	attr := restrictions(s)
	fd, err := landlockCreateRuleset(&attr)
	if err != nil {
		return os.NewSyscallError("landlock_create_ruleset", err)
	}
	defer unix.Close(fd)

	rules := ruleset{fd: fd, handled: attr.Handled_access_fs}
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
	return os.NewSyscallError("landlock_restrict_self", landlockRestrictThread(fd))
}

// restrictions returns all that the ruleset denies unless a rule grants it, as far as the ABI allows.
func restrictions(s *setup) unix.LandlockRulesetAttr {
	const knownToFirstABI = (writeAccess | makeDeviceAccess) &^
		(unix.LANDLOCK_ACCESS_FS_REFER | unix.LANDLOCK_ACCESS_FS_TRUNCATE)

	attr := unix.LandlockRulesetAttr{Handled_access_fs: knownToFirstABI}
	if s.ABI >= abiRefer {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_REFER
	}
	if s.ABI >= abiTruncate {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if s.ABI >= abiScopes {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL
	}
	if s.ABI >= abiUnixSockets && !s.Spec.Network {
		attr.Handled_access_fs |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
		attr.Scoped |= unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	return attr
}

// grantAccess lets commands reach the broker of their stand-ins, and a program with access reach through the holes.
func (r *ruleset) grantAccess(spec *Spec) error {
	granted := map[string]uint64{}
	if spec.StandIns != "" {
		granted[spec.StandIns] = readAccess | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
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
	if err := r.grant(unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX|readAccess, spec.Workspaces...); err != nil {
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

	rule := unix.LandlockPathBeneathAttr{Allowed_access: access & r.handled, Parent_fd: int32(fd)}
	return os.NewSyscallError("landlock_add_rule "+path, landlockAddRule(r.fd, &rule))
}
