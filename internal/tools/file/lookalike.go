package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

// maxLookalikePath is the length in bytes of the longest path whose look-alikes are looked for.
const maxLookalikePath = 4096

// findingLookalikes has a tool's path argument respelled as it is on disk. That happens before the call enters
// the gate, so hooks, guardrails and rules judge the name of the file that will be opened.
func findingLookalikes(tool tools.Tool, argument string, respell func(string) string) tools.Tool {
	tool.Forward = func(call llm.Call) (llm.Call, bool) {
		given := gjson.GetBytes(call.Input, argument).Str
		found := respell(given)
		if found == given {
			return call, false
		}
		input, err := sjson.SetBytes(call.Input, argument, found)
		if err != nil {
			return call, false
		}
		call.Input = input
		return call, true
	}
	return tool
}

// respell replaces each name in a path that does not exist by the one name in its folder that looks the same.
func (f *Files) respell(given string) string {
	if len(given) > maxLookalikePath || !isMissing(paths.Real(f.Workspace, given)) {
		return given
	}

	names := strings.Split(filepath.ToSlash(given), "/")
	for i := range names {
		path := paths.Real(f.Workspace, strings.Join(names[:i+1], "/"))
		if !isMissing(path) {
			continue
		}
		alike := lookalikes(path)
		if len(alike) != 1 || filepath.Base(path) != names[i] { // The second is so of a dangling link.
			break
		}
		names[i] = alike[0]
	}

	if found := strings.Join(names, "/"); found != filepath.ToSlash(given) {
		return found
	}
	return given
}

// respellFolders leaves the last name alone, since a write may be meant to make a new file.
func (f *Files) respellFolders(given string) string {
	folder, name := filepath.Split(given)
	return f.respell(folder) + name
}

func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// lookalikes lists the names in a path's folder that look the same as its own.
func lookalikes(path string) []string {
	dir, name := filepath.Split(path)
	wanted := text.AsTyped(name)

	var found []string
	entries, _ := os.ReadDir(dir) // A folder that cannot be read has none.
	for _, entry := range entries {
		if other := entry.Name(); other != name && text.AsTyped(other) == wanted {
			found = append(found, other)
		}
	}
	return found
}

// nameLookalikes spells out what looks the same as the first missing part of a path, or returns nothing.
func (f *Files) nameLookalikes(name string) string {
	missing := paths.Abs(f.Workspace, name)
	if len(missing) > maxLookalikePath {
		return ""
	}
	for parent := filepath.Dir(missing); parent != missing && isMissing(parent); parent = filepath.Dir(missing) {
		missing = parent
	}

	var spelled []string
	for _, other := range lookalikes(missing) {
		if found, err := f.resolve(filepath.Join(filepath.Dir(missing), other)); err == nil && f.MayList(found) {
			spelled = append(spelled, `"`+text.SpellOut(f.show(found))+`"`)
		}
	}
	return strings.Join(spelled, " or ")
}

// checkNoLookalike refuses to create a file or a folder that nobody could tell from one beside it.
func (f *Files) checkNoLookalike(name string) error {
	others := f.nameLookalikes(name)
	if others == "" {
		return nil
	}
	return fmt.Errorf("%s was not created, since a name in it looks the same as %s; "+
		"give that name exactly or use file_edit, or make a second file with a shell command", name, others)
}
