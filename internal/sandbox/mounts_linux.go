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
	// source is the place to show at path, for coverWritable, coverCopy and coverAlone.
	source string
	// tree is a copy of the mounts at source, taken before any of them was made read-only or hidden.
	tree int
}

type coverKind int

const (
	coverPin coverKind = iota // changes nothing, but a mount point cannot be renamed or removed
	coverWritable
	coverReadOnly
	coverHidden
	coverCopy  // shows another file, read-only
	coverAlone // shows a folder, read-only, and nothing beside it
)

// mountAll does with mounts what Landlock cannot: it protects modes and owners as well as content,
// and takes places out of writable folders. It makes everything read-only, and then lays the covers
// over that.
func mountAll(s *setup) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return os.NewSyscallError("mount", err)
	}

	covers := planCovers(s)
	covered := coveredPaths(covers)
	if err := copyTrees(covers); err != nil {
		return err
	}

	// A mount over the root would not be seen, so a root that has a cover is left as it is.
	if !slices.Contains(covered, "/") {
		if err := setAttributes("/", unix.MOUNT_ATTR_RDONLY); err != nil {
			return os.NewSyscallError("mount_setattr", err)
		}
	}

	// Commands get private terminals and shared memory. Failures are ignored, since a machine may have neither.
	_ = unix.Mount("devpts", "/dev/pts", "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "newinstance,ptmxmode=0666")
	if !holdsAny(sharedMemory, covered) && !holdsAny(sharedMemory, s.Spec.Workspaces) {
		_ = unix.Mount("tmpfs", sharedMemory, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "")
	}

	for _, cover := range covers {
		// A path no longer exists if it is inside something that has just been hidden.
		if err := cover.apply(); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("mounting over %s: %w", cover.path, err)
		}
	}
	return nil
}

// planCovers returns the covers in the order in which to apply them: a folder comes before what is in it.
func planCovers(s *setup) []cover {
	writable := coversFor(coverWritable, s.Spec.writableWithTemp())
	for i := range writable {
		writable[i].source = writable[i].path
	}
	covers := slices.Concat(
		writable,
		coversFor(coverReadOnly, s.ReadOnlyInTemp),
		coversFor(coverReadOnly, s.Spec.Guarded),
		coversFor(coverHidden, s.Spec.Hidden),
		coversForSpills(&s.Spec),
	)
	for _, settings := range s.Spec.Settings {
		covers = append(covers, cover{path: settings.Path, kind: coverCopy, source: settings.Copy})
	}
	pins := s.Spec.pins(coveredPaths(covers))
	slices.Sort(pins)

	slices.SortFunc(covers, func(a, b cover) int {
		return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(a.kind, b.kind))
	})

	// Pins go underneath the writable covers. A mount point cannot be renamed even where it is out of sight,
	// while one in sight would keep files from being renamed into and out of its folder.
	return slices.Concat(coversFor(coverPin, pins), covers)
}

// coversFor returns a cover for each of the places that exists.
func coversFor(kind coverKind, places []string) []cover {
	var covers []cover
	for _, path := range places {
		if _, err := os.Lstat(path); err == nil {
			covers = append(covers, cover{path: path, kind: kind})
		}
	}
	return covers
}

func coveredPaths(covers []cover) []string {
	places := make([]string, len(covers))
	for i, cover := range covers {
		places[i] = cover.path
	}
	return places
}

// copyTrees sets the tree of each cover that has a source. It must run before the root becomes read-only.
func copyTrees(covers []cover) error {
	const flags = unix.OPEN_TREE_CLONE | unix.OPEN_TREE_CLOEXEC | unix.AT_RECURSIVE
	for i, cover := range covers {
		if cover.source == "" {
			continue
		}
		tree, err := unix.OpenTree(unix.AT_FDCWD, cover.source, flags)
		if err != nil {
			return fmt.Errorf("copying the mounts of %s: %w", cover.source, err)
		}
		covers[i].tree = tree
	}
	return nil
}

func (c cover) apply() error {
	switch c.kind {
	case coverWritable:
		return c.attachTree()
	case coverCopy:
		if err := c.attachTree(); err != nil {
			return err
		}
		return setAttributes(c.path, unix.MOUNT_ATTR_RDONLY)
	case coverAlone:
		return c.showAlone()
	case coverReadOnly:
		if err := bind(c.path, c.path); err != nil {
			return err
		}
		return setAttributes(c.path, unix.MOUNT_ATTR_RDONLY)
	case coverHidden:
		return hide(c.path)
	default: // coverPin
		return bind(c.path, c.path)
	}
}

func (c cover) attachTree() error {
	defer unix.Close(c.tree)
	return unix.MoveMount(c.tree, "", unix.AT_FDCWD, c.path, unix.MOVE_MOUNT_F_EMPTY_PATH)
}

// hide covers a folder with an empty one, and a file with the null device.
func hide(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return nil // It is hidden already, with a folder above it.
	}
	if info.IsDir() {
		return unix.Mount("tmpfs", path, "tmpfs", unix.MS_RDONLY, "mode=0")
	}

	if err := bind(os.DevNull, path); err != nil {
		return err
	}
	// With devices off, opening the file is refused rather than giving an empty one.
	return setAttributes(path, unix.MOUNT_ATTR_RDONLY|unix.MOUNT_ATTR_NODEV)
}

func bind(source, target string) error {
	return unix.Mount(source, target, "", unix.MS_BIND|unix.MS_REC, "")
}

// setAttributes sets attributes on the mount at path and on every mount below it.
func setAttributes(path string, attributes uint64) error {
	return unix.MountSetattr(unix.AT_FDCWD, path, unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: attributes})
}
