// Package sandbox confines child processes with the kernel.
package sandbox

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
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
	// Guarded stays read-only inside a workspace, where the back end can do that.
	Guarded []string
	Network bool
}

// writable lists all that may be written, apart from the temp folder.
func (s *Spec) writable() []string {
	if s.ReadOnly {
		return s.Writable
	}
	return slices.Concat(s.Workspaces, s.Writable)
}

// notTemp lists the places that lie in the temp folder and must not become writable because of it.
func (s *Spec) notTemp() []string {
	places := []string{paths.Real("", paths.Home())}
	if s.ReadOnly {
		places = append(places, s.Workspaces...)
	}
	return slices.DeleteFunc(places, func(place string) bool {
		return !paths.Within(s.Temp, place) || within(s.writable(), place) || place == s.Temp && !slices.Contains(s.Workspaces, place)
	})
}

func within(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return paths.Within(dir, path) })
}

// Support describes the sandbox that this machine can give.
type Support struct {
	Backend string
	// Gaps says what it cannot do here that it can elsewhere.
	Gaps []string
}

var (
	fileSymptoms = []string{"permission denied", "operation not permitted", "read-only file system", "resource busy", "eacces", "eperm", "erofs"}
	netSymptoms  = []string{
		"network is unreachable", "could not resolve", "couldn't connect", "failed to connect", "connection refused", "name resolution",
		"no such host", "not known", "eai_again", "enetunreach", "enotfound", "econnrefused", "cannot connect",
	}
)

// Explain says which restriction may have made a command fail, judging by its output, or nothing.
func (s *Spec) Explain(output string) string {
	lower := strings.ToLower(output)
	shows := func(symptom string) bool { return strings.Contains(lower, symptom) }
	switch {
	case slices.ContainsFunc(s.Hidden, func(path string) bool { return strings.Contains(output, path) }):
		return "the sandbox hides credentials and bamboo's own files"
	case slices.ContainsFunc(fileSymptoms, shows):
		why := "the sandbox allows writes only in the workspace (not .git/config or hooks), $TMPDIR and package caches"
		if s.ReadOnly {
			why = "the sandbox allows writes only in $TMPDIR and package caches"
		}
		if !s.Network {
			why += ", and has no network"
		}
		return why
	case !s.Network && slices.ContainsFunc(netSymptoms, shows):
		return "the sandbox has no network and cannot reach this machine's services"
	}
	return ""
}

// pins lists the writable folders above the given places. They must not be renamed, or a place
// could be moved aside and another put where it was.
func (s *Spec) pins(places []string) []string {
	writable := append(slices.Clip(s.writable()), s.Temp)
	var pins []string
	for _, place := range places {
		for dir := filepath.Dir(place); within(writable, dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if !slices.Contains(pins, dir) {
				pins = append(pins, dir)
			}
		}
	}
	return pins
}
