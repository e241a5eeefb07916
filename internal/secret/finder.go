package secret

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	// maxMentions is the most files that are looked up because one text names them.
	maxMentions = 100
	// maxPathLength is the longest text that is taken for a path.
	maxPathLength = 1000
)

// keyExtensions are those of files that may hold a private key.
var keyExtensions = []string{".key", ".pem", ".p8", ".pk8", ".priv", ".asc"}

// Finder finds the secrets of an agent's surroundings, and adds them to a [Set]. It does nothing until it is asked
// to. It is safe for concurrent use, and a nil Finder finds nothing.
type Finder struct {
	Secrets *Set
	// Folders are searched for .env files and key files.
	Folders []string
	// Environ is what the agent's commands get besides this program's own environment.
	Environ []string

	once sync.Once
}

// Search makes the first search, unless it has been made. Agents that share a set share their searches.
func (f *Finder) Search() {
	if f == nil {
		return
	}
	f.once.Do(func() {
		f.Secrets.addEnviron(os.Environ())
		f.Secrets.addEnviron(f.Environ)
		f.refreshTrees()
	})
}

// Refresh takes in the files that have appeared or changed.
func (f *Finder) Refresh() {
	if f == nil {
		return
	}
	f.Search()
	f.refreshTrees()
}

func (f *Finder) refreshTrees() {
	s := f.Secrets
	s.searching.Lock()
	defer s.searching.Unlock()
	if s.trees == nil {
		s.trees = map[string]*tree{}
	}

	for _, root := range f.Folders {
		if known := s.trees[root]; known != nil {
			known.refresh()
			continue
		}
		// A batch may have a thousand worktrees, each gone before the next.
		maps.DeleteFunc(s.trees, func(root string, _ *tree) bool {
			_, err := os.Stat(root)
			return err != nil
		})
		s.trees[root] = newTree(s, root)
	}
}

// The search does not reach every file. The next three methods take in one that comes up by name, such as a file
// outside the workspace or in a dependency's folder, or a key with an ordinary name.

// Read takes in a file, if it is a .env file or holds a private key.
func (f *Finder) Read(path string) {
	if f != nil {
		f.Secrets.addFile(path)
	}
}

// ReadNamedIn takes in the secret files that a command line names, from the folder dir.
func (f *Finder) ReadNamedIn(dir, line string) {
	var names []string
	for _, word := range runsOf(line, isPathByte, 1) {
		if name := line[word.start:word.end]; IsSecretFile(name) {
			names = addMention(names, name)
		}
	}
	f.readAll(dir, names)
}

// ReadQuotedIn takes in the secret files that output quotes as grep does, with a name and a colon before each line.
func (f *Finder) ReadQuotedIn(dir, output string) {
	var names []string
	for line := range strings.Lines(output) {
		name, rest, hasName := strings.Cut(line, ":")
		if hasName && (IsSecretFile(name) || len(runsOf(rest, isBase64, fullKeyLine)) > 0) {
			names = addMention(names, name)
		}
	}
	f.readAll(dir, names)
}

func addMention(names []string, name string) []string {
	if len(names) == maxMentions || len(name) > maxPathLength || slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}

func (f *Finder) readAll(dir string, names []string) {
	for _, name := range names {
		f.Read(paths.Abs(dir, name))
	}
}

func (s *Set) addFile(path string) {
	content := readStart(path)
	s.addKeys(content)
	if name := filepath.Base(path); content == "" || !isEnvFile(name) || isExample(name) {
		return
	}
	example := readExamplesBeside(path)
	if isCommittedForTests(path) {
		example += content
	}
	s.addEnvFile(content, example)
}

// IsSecretFile reports whether a path has the name of a .env file, other than an example, or of a key file.
func IsSecretFile(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	if isEnvFile(name) {
		return !isExample(name)
	}
	extension := filepath.Ext(name)
	if extension == "" {
		return strings.HasPrefix(name, "id_") || strings.HasSuffix(name, "key") || strings.HasSuffix(name, "_rsa")
	}
	return slices.Contains(keyExtensions, extension)
}

func isPathByte(c byte) bool {
	return isWordByte(c) || c == '.' || c == '/' || c == '-' || c == '~' || c == '@' || c >= 0x80
}

// readStart returns the text of a regular file, up to [maxFileSize], or nothing.
func readStart(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "" // Merely opening a pipe or a device has effects.
	}
	file, err := os.OpenFile(path, paths.ReadFlags, 0)
	if err != nil {
		return ""
	}
	defer file.Close()

	data, _ := io.ReadAll(io.LimitReader(file, maxFileSize)) // What was read before a failure is still of use.
	content, _, _ := text.Decode(data)                       // A binary file has no text.
	// Output is masked in this spelling of bytes that are not UTF-8.
	return text.Valid(text.LF(content))
}

func readExamplesBeside(path string) string {
	var examples strings.Builder
	for _, name := range []string{".env.example", ".env.sample", ".env.template"} {
		examples.WriteString(readStart(filepath.Join(filepath.Dir(path), name)) + "\n")
	}
	return examples.String()
}
