// Package standin gives single commands an access that the rest of their line lacks.
//
// For each program that has an access, a script of its name comes first on the PATH of commands. That stand-in hands
// its real arguments and its three standard descriptors to the [Broker], over a socket. The broker judges them, and
// starts the real program in a sandbox of its own. So a pipe, a loop or a script needs no parsing, and nothing that the
// stand-in could be made to do matters: it has no right of its own.
package standin

import (
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/bamboo/bamboo/internal/paths"
)

// tokenVariable tells the broker which command a stand-in belongs to, and that it belongs to this agent at all.
const tokenVariable = "BAMBOO_ACCESS"

// The exit codes of a stand-in that has started nothing are a shell's.
const (
	codeRefused  = 126
	codeNotFound = 127
)

// request is what a stand-in says.
type request struct {
	Words []string
	Dir   string
	Env   []string
}

// reply is the broker's answer, which comes when the program has ended.
type reply struct {
	Code int
	// Refusal is for the standard error, if nothing was started.
	Refusal string
	// RunHere is true if the command has no access, and is to run like any other.
	RunHere bool
}

// Programs says where the real programs are, and how to keep commands from changing them.
type Programs struct {
	// Paths has the path of each program that has been found, by name.
	Paths map[string]string
	// SearchPath is the folders in which they look for others.
	SearchPath []string
}

// searchPath is worked out once, so that no folder which a command makes can join it.
var searchPath = sync.OnceValue(func() []string {
	return slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		info, err := os.Stat(dir)
		return !filepath.IsAbs(dir) || err != nil || !info.IsDir()
	})
})

// findPrograms looks for programs on bamboo's own PATH, and passes over whatever is in a workspace or leads into one.
func findPrograms(names, workspaces []string) Programs {
	found := Programs{Paths: map[string]string{}}
	for _, dir := range searchPath() {
		if !inProject(workspaces, dir) {
			found.SearchPath = append(found.SearchPath, dir)
		}
	}

	for _, name := range names {
		for _, dir := range found.SearchPath {
			if path := filepath.Join(dir, name); isProgram(path) && !inProject(workspaces, path) {
				found.Paths[name] = path
				break
			}
		}
	}
	return found
}

// Places lists the real paths of the programs, and of the folders in which they look for others.
func (p Programs) Places() []string {
	var places []string
	for _, path := range p.Paths {
		places = append(places, paths.Real("", path))
	}
	for _, dir := range p.SearchPath {
		places = append(places, paths.Real("", dir))
	}
	return places
}

// inProject reports whether a path is in a workspace, and not merely because the home folder is.
func inProject(workspaces []string, path string) bool {
	home := paths.Real("", paths.Home())
	return slices.ContainsFunc(workspaces, func(workspace string) bool {
		isInside := paths.Within(workspace, filepath.Clean(path)) || paths.Within(workspace, paths.Real("", path))
		return isInside && !paths.Within(workspace, home)
	})
}

func isProgram(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
