package sandbox

import (
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// coversForSpills returns the cover that shows the agent's own long results inside the folder that hides the rest.
func coversForSpills(spec *Spec) []cover {
	covers := coversFor(coverAlone, []string{spec.Spills})
	for i := range covers {
		covers[i].source = spec.Spills
	}
	return covers
}

// showAlone covers the folder above the cover's path with one that holds only that path, read-only.
func (c cover) showAlone() error {
	parent := filepath.Dir(c.path)
	if _, err := os.Stat(parent); err != nil {
		return unix.Close(c.tree) // The user has hidden a folder above it.
	}
	if err := unix.Mount("tmpfs", parent, "tmpfs", 0, "mode=700"); err != nil {
		return err
	}
	if err := os.Mkdir(c.path, 0o700); err != nil {
		return err
	}
	if err := c.attachTree(); err != nil {
		return err
	}
	return setAttributes(parent, unix.MOUNT_ATTR_RDONLY)
}

// grantSpills lets the agent's own long results be read through the hole that the others' make.
func (r *ruleset) grantSpills(spec *Spec) error {
	if spec.Spills == "" {
		return nil
	}
	parent := filepath.Dir(spec.Spills)
	otherHoles := slices.DeleteFunc(slices.Clone(r.holes), func(hole string) bool { return hole == parent })
	if withinAny(otherHoles, spec.Spills) {
		return nil
	}
	// A hole would keep commands from making files in the folders above it, which a workspace cannot do without.
	if withinAny(spec.Workspaces, parent) {
		r.holes = otherHoles
	}
	return r.addRule(readAccess, spec.Spills)
}
