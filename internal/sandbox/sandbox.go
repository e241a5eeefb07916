// Package sandbox confines child processes with the kernel.
package sandbox

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/toolchain"
)

// Spec is what confined commands may do. They may read anything that is not hidden. Every path is
// absolute and free of links, and the most specific one decides.
type Spec struct {
	// Workspaces are the folders of the task, where Unix sockets may be reached.
	Workspaces []string
	// ReadOnly keeps the workspaces from being written.
	ReadOnly bool
	// Temp and Writable may be written in any case.
	Temp     string
	Writable []string
	// Hidden can be neither read nor changed.
	Hidden []string
	// HiddenByUser is the part of Hidden that the user has named. No copy is shown of settings that are in it.
	HiddenByUser []string
	// Spills is the folder of the agent's long results, which may be read. All that is beside it is hidden.
	Spills string
	// Guarded stays read-only inside a workspace, where the back end can do that.
	Guarded []string
	// Network lets commands reach the network and this machine's services.
	Network bool
	// Variables are added to the environment of every command, as NAME=VALUE.
	Variables []string

	// StandIns, if set, is a folder in which commands may reach a socket.
	StandIns string

	// IsForProgram is true of a spec from [Spec.ForOneProgram]. Its Readable, Writable and Temp may lie in hidden
	// places.
	IsForProgram bool
	Readable     []string

	// git is filled in by complete.
	git repositories
	// Settings are the package tools' files in whose place commands see a copy.
	Settings []toolchain.Settings
	// tools is what the package tools need of each command's variables.
	tools toolchain.Environment
}

// Support describes the sandbox that this machine can give.
type Support struct {
	Backend string
	// Gaps says what it cannot do here that it can elsewhere.
	Gaps []string
}

// complete adds to the spec what has to be looked up or created, just before the first command.
func (s Spec) complete() Spec {
	s.setTemp()
	s.addToolchains()
	s.addRepositories()
	s.hideOthersSpills()
	for _, workspace := range s.Workspaces {
		s.Guarded = append(slices.Clip(s.Guarded), paths.Real(workspace, ".bamboo"))
	}

	// What does not exist cannot be covered, and a command could create it.
	for _, own := range []string{paths.Real("", paths.Config()), paths.Real("", paths.Data())} {
		if withinAny(s.writableWithTemp(), own) {
			_ = os.MkdirAll(own, 0o700)
		}
	}
	return s
}

func (s *Spec) setTemp() {
	if s.Temp == "" {
		s.Temp = paths.Real(string(filepath.Separator), os.TempDir())
	}
}

// writable lists all that may be written, apart from the temp folder.
func (s *Spec) writable() []string {
	if s.ReadOnly {
		return s.Writable
	}
	return slices.Concat(s.Workspaces, s.Writable)
}

// writableWithTemp lists all that may be written.
func (s *Spec) writableWithTemp() []string {
	return slices.Concat(s.writable(), []string{s.Temp})
}

// readOnlyInTemp lists the places that lie in the temp folder and must not become writable because
// of it: the home folder, and workspaces that are read-only.
func (s *Spec) readOnlyInTemp() []string {
	candidates := []string{paths.Real("", paths.Home())}
	if s.ReadOnly {
		candidates = append(candidates, s.Workspaces...)
	}

	var places []string
	for _, place := range candidates {
		if !paths.Within(s.Temp, place) || withinAny(s.writable(), place) {
			continue
		}
		// A home folder that is the temp folder itself stays writable, unless it is a workspace too.
		if place == s.Temp && !slices.Contains(s.Workspaces, place) {
			continue
		}
		places = append(places, place)
	}
	return places
}

// pins lists the writable folders above the given places. They must not be renamed, or a place
// could be moved aside and another put where it was.
func (s *Spec) pins(places []string) []string {
	writable := s.writableWithTemp()
	var pins []string
	for _, place := range places {
		for dir := filepath.Dir(place); withinAny(writable, dir) && !isRoot(dir); dir = filepath.Dir(dir) {
			if !slices.Contains(pins, dir) {
				pins = append(pins, dir)
			}
		}
	}
	return pins
}

func isRoot(dir string) bool { return dir == filepath.Dir(dir) }

// withinAny reports whether path is one of dirs or lies below one.
func withinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return paths.Within(dir, path) })
}
