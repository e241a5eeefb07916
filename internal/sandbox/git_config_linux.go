package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/gitrepo"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/shellword"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	// copyPrefix starts the name of a copy's folder. The number is the version of what the folder holds.
	copyPrefix = "bamboo-config-1-"
	// linkPrefix starts the name of the link beside that folder.
	linkPrefix = "bamboo-link-"

	// The rows of a batch may all want the real file at once, so the wait for its lock is long. It ends early at a
	// lock that one holder has had for staleLockAge, such as a killed git leaves.
	configLockTimeout = 30 * time.Second
	staleLockAge      = 5 * time.Second
)

// configCopy is the config file that one sandbox's git edits in place of a repository's own. In the sandbox a link
// to it is mounted over the real file, and git follows that link when it locks and replaces the file.
//
// Its folder is inside the git folder, so the link is relative and still works in a copy of the project. The
// folder holds "config" and "base", which is what config was when it last agreed with the real file. The link lies
// beside the folder, where it does not dangle: that would fail `cp -L`, `grep -R` and whatever else follows links.
type configCopy struct {
	spec   *Spec
	filter gitrepo.Filter
	real   string
	dir    string
	lock   *os.File // on dir, for as long as a sandbox uses it
	mode   fs.FileMode

	base   string
	stamps stamps // of the real file and the copy, at the last sync
}

// newConfigCopy copies the config of the filter's repository.
func newConfigCopy(spec *Spec, filter gitrepo.Filter) (*configCopy, error) {
	name := copyPrefix + rand.Text()[:10]
	c := configCopyAt(spec, filter, filepath.Join(filter.Repository.CommonDir, name))
	if err := os.Mkdir(c.dir, 0o755); err != nil {
		return nil, err
	}
	err := c.acquire()
	if err == nil {
		err = c.refresh("")
	}
	if err == nil {
		err = c.createLink()
	}
	if err != nil {
		c.remove()
		return nil, err
	}
	return c, nil
}

func configCopyAt(spec *Spec, filter gitrepo.Filter, dir string) *configCopy {
	c := &configCopy{
		spec:   spec,
		filter: filter,
		real:   filepath.Join(filepath.Dir(dir), "config"),
		dir:    dir,
		mode:   0o600,
	}
	if info, err := os.Stat(c.real); err == nil {
		c.mode = info.Mode().Perm()
	}
	c.stamps = stamps{c.real: {}, c.path("config"): {}}
	return c
}

// recoverCopies takes over the harmless changes in the copies that killed runs have left, and removes those.
func recoverCopies(spec *Spec, filter gitrepo.Filter) {
	dirs, _ := filepath.Glob(filepath.Join(paths.EscapeGlob(filter.Repository.CommonDir), copyPrefix+"*"))
	for _, dir := range dirs {
		c := configCopyAt(spec, filter, dir)
		base, err := readOrdinaryFile(c.path("base"))
		isBeingMade := err != nil && stampOf(dir).age() < time.Minute
		if isBeingMade || c.acquire() != nil {
			continue
		}
		if err == nil {
			c.base = base
			c.sync()
		}
		c.remove()
	}
}

func (c *configCopy) path(name string) string { return filepath.Join(c.dir, name) }

func (c *configCopy) link() string {
	return filepath.Join(filepath.Dir(c.dir), linkPrefix+strings.TrimPrefix(filepath.Base(c.dir), copyPrefix))
}

func (c *configCopy) createLink() error {
	return inFolderOf(c.dir, func(gitDir *os.Root) error {
		return gitDir.Symlink(filepath.Join(filepath.Base(c.dir), "config"), filepath.Base(c.link()))
	})
}

func (c *configCopy) acquire() error {
	lock, err := openExactly(c.dir, paths.ReadFlags)
	if err != nil {
		return err
	}
	if err := paths.Lock(lock, false, 0); err != nil {
		return errors.Join(err, lock.Close())
	}
	c.lock = lock
	return nil
}

func (c *configCopy) remove() {
	if gitDir, err := openFolder(filepath.Dir(c.dir)); err == nil {
		_ = gitDir.Remove(filepath.Base(c.link()))
		_ = gitDir.RemoveAll(filepath.Base(c.dir))
		_ = gitDir.Close()
	}
	_ = c.lock.Close()
}

// sync carries the harmless changes over to the real file, and brings the copy back in step with that. It returns
// notes on what it did not carry over.
func (c *configCopy) sync() []string {
	if len(c.stamps.update()) == 0 || !c.stamps[c.real].exists() { // The user may have removed a submodule.
		return nil
	}
	var notes []string
	edited, err := readOrdinaryFile(c.path("config"))
	if err == nil && edited != c.base {
		var merged gitrepo.Merged
		merged, err = c.carry(edited)
		notes = c.describe(merged)
	}
	if err != nil {
		file := c.spec.show(c.real)
		notes = append(notes, fmt.Sprintf("The changes to %s were not kept: %v.", file, paths.Cause(err)))
	}

	c.base = edited
	if c.refresh(edited) != nil {
		c.stamps[c.real] = stamp{} // The next sync tries again.
	}
	return notes
}

// carry changes the real file under git's own lock. It writes in place: to replace the file would drop the mount
// over it, in this sandbox and in every other, at a moment that a command could choose.
func (c *configCopy) carry(edited string) (gitrepo.Merged, error) {
	unlock, err := lockConfig(filepath.Dir(c.real), configLockTimeout)
	if err != nil {
		return gitrepo.Merged{}, err
	}
	defer unlock()

	current, err := readOrdinaryFile(c.real)
	if err != nil {
		return gitrepo.Merged{}, err
	}
	merged, err := c.filter.Merge(c.base, edited, current)
	if err != nil || merged.Text == current {
		return merged, err
	}
	if len(merged.Text) > gitrepo.MaxConfigBytes {
		limit := text.Size(gitrepo.MaxConfigBytes)
		return gitrepo.Merged{}, fmt.Errorf("the file would be over the limit of %s", limit)
	}
	return merged, overwrite(c.real, current, merged.Text)
}

// overwrite changes a config file such that it is valid after each system call. It first grows the file with empty
// lines, so that a full disk stops it before anything is lost.
func overwrite(path, old, updated string) error {
	file, err := openExactly(path, os.O_WRONLY)
	if err != nil {
		return err
	}
	defer file.Close()

	size := max(len(old), len(updated))
	if _, err := file.WriteAt([]byte(strings.Repeat("\n", size-len(old))), int64(len(old))); err != nil {
		return err
	}
	if _, err := file.WriteAt([]byte(updated+strings.Repeat("\n", size-len(updated))), 0); err != nil {
		return err
	}
	return file.Truncate(int64(len(updated)))
}

// refresh gives the copy the settings of the real file. Seen is what the copy is believed to hold.
func (c *configCopy) refresh(seen string) error {
	current, err := readOrdinaryFile(c.real)
	if err != nil {
		return err
	}
	folder, err := openFolder(c.dir)
	if err != nil {
		return err
	}
	defer folder.Close()

	if wanted := gitrepo.Copy(current); seen == "" || !gitrepo.SameSettings(seen, wanted) {
		// A command that is running may be in the middle of a change, or may have made another.
		unlock, err := lockConfig(c.dir, 0)
		if err != nil {
			return err
		}
		defer unlock()
		if latest, err := readOrdinaryFile(c.path("config")); err == nil && latest != seen {
			return errors.New("the copy has changed again")
		}
		if err := replaceFile(folder, "config", wanted, c.mode); err != nil {
			return err
		}
		c.base = wanted
	}
	return replaceFile(folder, "base", c.base, c.mode)
}

// lockConfig takes the lock that git takes to change the file "config" in a folder.
func lockConfig(dir string, timeout time.Duration) (unlock func(), err error) {
	const name = "config.lock"
	folder, err := openFolder(dir)
	if err != nil {
		return nil, err
	}
	deadline := time.Now().Add(timeout)
	for {
		err = createFile(folder, name, "", 0o600)
		held := stampOf(filepath.Join(dir, name))
		isStale := held.exists() && held.age() > staleLockAge
		if !errors.Is(err, fs.ErrExist) || isStale || time.Now().After(deadline) {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	if err != nil {
		_ = folder.Close()
		return nil, fmt.Errorf("%s cannot be made (%w)", filepath.Join(dir, name), paths.Cause(err))
	}
	return func() {
		_ = folder.Remove(name)
		_ = folder.Close()
	}, nil
}

func (c *configCopy) describe(merged gitrepo.Merged) []string {
	file := c.spec.show(c.real)
	var notes []string
	if len(merged.Refused) > 0 {
		notes = append(notes, fmt.Sprintf("The change to %s in %s was not kept: the sandbox keeps only settings that "+
			"are known to make git run nothing. Use `git -c KEY=VALUE` for one command, or ask the user to set it.",
			listKeys(merged.Refused), file))
	}
	if len(merged.Conflicts) > 0 {
		notes = append(notes, fmt.Sprintf("The change to %s in %s was not kept, since someone else changed the same "+
			"setting meanwhile.", listKeys(merged.Conflicts), file))
	}
	for _, remote := range merged.NoPush {
		notes = append(notes, fmt.Sprintf("The remote %s is a folder that commands can write, and a push runs "+
			"the hooks there. It works in the sandbox. To push to it from outside, the user must first run "+
			"`git config --unset %s`.", remote, shellword.Quote("remote."+remote+".pushurl")))
	}
	return notes
}

func listKeys(keys []gitrepo.Key) string {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = key.String()
	}
	return listNames(names)
}
