package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// cover is a mount to lay over a path. Of two on one path, the later kind wins.
type cover struct {
	path string
	kind coverKind
	tree int // for coverWritable, a copy of the mounts taken while they still were
}

type coverKind int

const (
	coverPin coverKind = iota // changes nothing, but a mount point cannot be renamed or removed
	coverWritable
	coverReadOnly
	coverHidden
)

// mountAll does with mounts what Landlock cannot: it protects modes and owners as well as content,
// and takes places out of writable folders.
func mountAll(s *setup) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return os.NewSyscallError("mount", err)
	}
	var covers []cover
	var places []string
	add := func(kind coverKind, paths ...string) {
		for _, path := range paths {
			if _, err := os.Lstat(path); err == nil {
				covers, places = append(covers, cover{path: path, kind: kind}), append(places, path)
			}
		}
	}
	add(coverWritable, append(s.Spec.writable(), s.Spec.Temp)...)
	add(coverReadOnly, append(s.NotTemp, s.Spec.Guarded...)...)
	add(coverHidden, s.Spec.Hidden...)
	add(coverPin, s.Spec.pins(places)...)
	slices.SortFunc(covers, func(a, b cover) int { return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(a.kind, b.kind)) })

	for i := range covers {
		if c := &covers[i]; c.kind == coverWritable {
			var err error
			if c.tree, err = copyTree(c.path); err != nil {
				return fmt.Errorf("copying the mounts of %s: %w", c.path, err)
			}
		}
	}
	if !slices.Contains(places, "/") { // a mount over the root would not be seen
		if err := setAttributes("/", unix.MOUNT_ATTR_RDONLY); err != nil {
			return os.NewSyscallError("mount_setattr", err)
		}
	}
	// Private terminals and shared memory, where the machine has them at all.
	_ = unix.Mount("devpts", "/dev/pts", "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=0666")
	if !slices.ContainsFunc(slices.Concat(places, s.Spec.Workspaces), func(path string) bool { return within([]string{sharedMemory}, path) }) {
		_ = unix.Mount("tmpfs", sharedMemory, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "")
	}
	for _, c := range covers {
		if err := c.apply(); err != nil && !errors.Is(err, fs.ErrNotExist) { // inside something just hidden
			return fmt.Errorf("mounting over %s: %w", c.path, err)
		}
	}
	return nil
}

func (c cover) apply() error {
	if c.kind == coverWritable {
		defer unix.Close(c.tree)
		return unix.MoveMount(c.tree, "", unix.AT_FDCWD, c.path, unix.MOVE_MOUNT_F_EMPTY_PATH)
	}
	source := c.path
	if c.kind == coverHidden {
		if info, err := os.Stat(c.path); err != nil {
			return nil // hidden already, with a folder above it
		} else if info.IsDir() {
			return unix.Mount("tmpfs", c.path, "tmpfs", unix.MS_RDONLY, "mode=0")
		}
		source = os.DevNull
	}
	if err := unix.Mount(source, c.path, "", unix.MS_BIND|unix.MS_REC, ""); err != nil {
		return err
	}
	switch c.kind {
	case coverHidden: // with devices off, opening it is refused rather than giving an empty file
		return setAttributes(c.path, unix.MOUNT_ATTR_RDONLY|unix.MOUNT_ATTR_NODEV)
	case coverReadOnly:
		return setAttributes(c.path, unix.MOUNT_ATTR_RDONLY)
	default:
		return nil
	}
}

func copyTree(path string) (int, error) {
	return unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
}

func setAttributes(path string, attributes uint64) error {
	return unix.MountSetattr(unix.AT_FDCWD, path, unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: attributes})
}
