package secret

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
)

const (
	// One look at a workspace lists at most maxEntries names, and at most maxFolders folders are ever known. The
	// search is breadth first, so it is the deepest that are left out.
	maxEntries = 200_000
	maxFolders = 20_000
	// maxFiles is the most files that are read, and maxFileSize the most of each.
	maxFiles    = 1000
	maxFileSize = 256_000
	// Each later look checks whether a folder has changed: the topFolders nearest the root, and as many of the
	// others in turn.
	topFolders = 200
)

// dependencyFolders hold other people's files, or generated ones.
var dependencyFolders = []string{
	".git", ".hg", ".svn", "node_modules", "bower_components", "vendor", "site-packages", "__pycache__", "Pods",
	".venv", ".tox", ".gradle", ".m2", ".cargo", ".rustup", ".npm", ".pnpm-store", ".yarn", ".cache", ".next",
}

// dependencyMarkers are the files by which such a folder is known under any name.
var dependencyMarkers = []string{"pyvenv.cfg", "CACHEDIR.TAG"}

// tree is what is known of the files of one workspace.
type tree struct {
	secrets *Set
	// folders are in the order in which they were found. Known has their paths.
	folders []*folder
	known   map[string]bool
	// turn is the index of the folder below the top ones that was checked last.
	turn int
	// files are the .env and key files, by their paths.
	files map[string]version
	// entriesLeft is how many more names the present look may list.
	entriesLeft int
}

type folder struct {
	path string
	// shallow keeps the search out of the folders in it.
	shallow bool
	listed  version
}

// version tells whether a file or folder has changed. The zero value matches nothing.
type version struct {
	modified time.Time
	size     int64
}

// versionOf returns the zero value for what has changed so lately that it could again within one tick of the clock.
func versionOf(info fs.FileInfo) version {
	tick := 20 * time.Millisecond
	if info.ModTime().Nanosecond() == 0 {
		tick = 2 * time.Second // The file system keeps whole seconds.
	}
	if time.Since(info.ModTime()).Abs() < tick {
		return version{}
	}
	return version{modified: info.ModTime(), size: info.Size()}
}

func (v version) matches(info fs.FileInfo) bool {
	return v.modified.Equal(info.ModTime()) && v.size == info.Size()
}

// newTree searches a workspace, and the folders above it in its repository.
func newTree(secrets *Set, root string) *tree {
	t := &tree{secrets: secrets, known: map[string]bool{}, files: map[string]version{}}
	repository, _ := paths.RepoRoot(root)
	for _, dir := range paths.Descend(repository, root) {
		t.addFolder(&folder{path: dir, shallow: dir != root})
	}
	t.entriesLeft = maxEntries
	t.checkFrom(0)
	return t
}

// refresh takes in what has changed, at a cost that does not grow with the workspace.
func (t *tree) refresh() {
	t.entriesLeft = maxEntries
	for path := range t.files {
		t.read(path)
	}

	count := len(t.folders)
	top := min(count, topFolders)
	for i := range top {
		t.check(t.folders[i])
	}
	others := count - top
	for range min(others, topFolders) {
		t.turn = (t.turn + 1) % others
		t.check(t.folders[top+t.turn])
	}
	t.checkFrom(count)
}

// checkFrom checks the folders from an index on, and so those that it finds on the way.
func (t *tree) checkFrom(index int) {
	for ; index < len(t.folders); index++ {
		t.check(t.folders[index])
	}
}

// check lists a folder if it has changed. What cannot be listed here, a command cannot list either.
func (t *tree) check(f *folder) {
	if t.entriesLeft <= 0 {
		return
	}
	info, err := os.Lstat(f.path)
	if err != nil || !info.IsDir() || f.listed.matches(info) {
		return
	}
	f.listed = versionOf(info)
	entries := list(f.path, t.entriesLeft)
	t.entriesLeft -= len(entries)

	isMarker := func(entry fs.DirEntry) bool { return slices.Contains(dependencyMarkers, entry.Name()) }
	descends := !f.shallow && !slices.ContainsFunc(entries, isMarker)
	for _, entry := range entries {
		name := entry.Name()
		switch {
		case !entry.IsDir() && IsSecretFile(name):
			t.read(filepath.Join(f.path, name))
		case entry.IsDir() && descends && !slices.Contains(dependencyFolders, name):
			t.addFolder(&folder{path: filepath.Join(f.path, name)})
		}
	}
}

func list(path string, limit int) []fs.DirEntry {
	dir, err := os.OpenFile(path, paths.ReadFlags, 0)
	if err != nil {
		return nil
	}
	defer dir.Close()
	entries, _ := dir.ReadDir(limit) // What was listed before a failure is still of use.
	return entries
}

func (t *tree) addFolder(f *folder) {
	if !t.known[f.path] && len(t.folders) < maxFolders {
		t.known[f.path] = true
		t.folders = append(t.folders, f)
	}
}

// read takes in a file if it is new or has changed, and watches it from then on.
func (t *tree) read(path string) {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return
	}
	last, watched := t.files[path]
	if last.matches(info) {
		return
	}
	// Key files give way first, since a project's tests may have hundreds.
	isEnv := isEnvFile(filepath.Base(path))
	if !watched && (len(t.files) >= maxFiles || !isEnv && len(t.files) >= maxFiles/2) {
		return
	}
	t.files[path] = versionOf(info)
	t.secrets.addFile(path)
}
