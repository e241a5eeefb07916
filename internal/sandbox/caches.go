package sandbox

import (
	"slices"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/toolchain"
)

// addToolchains opens what package tools and builds must write, and finds what they may see of their settings.
func (s *Spec) addToolchains() {
	readOnly := s.readOnlyInTemp()
	open := s.writable()
	bounds := toolchain.Bounds{
		Workspaces: s.Workspaces,
		IsOpen:     func(path string) bool { return withinAny(open, path) },
		MayChange: func(path string) bool {
			return withinAny(open, path) || paths.Within(s.Temp, path) && !withinAny(readOnly, path)
		},
		MayOpen: s.mayOpenCache,
	}

	s.addSettings()
	if copies := toolchain.CopiesFolder(); bounds.MayChange(copies) {
		s.Guarded = append(slices.Clip(s.Guarded), copies)
	}

	caches, tools := toolchain.OpenCaches(bounds)
	s.Writable = append(caches, s.Writable...)
	s.tools = tools
}

// mayOpenCache reports whether a folder can be made writable without undoing what the spec says of another.
func (s *Spec) mayOpenCache(dir string) bool {
	isInside := func(workspace string) bool { return paths.Within(dir, workspace) }
	if s.ReadOnly && slices.ContainsFunc(s.Workspaces, isInside) {
		return false
	}
	return !withinAny(s.Hidden, dir) && !withinAny(s.Guarded, dir)
}

// addSettings hides the tools' settings that hold credentials and no others, and notes the copies to show instead.
// A file that the user has made writable by its own name is left as it is.
func (s *Spec) addSettings() {
	isHiddenAnyway := func(path string) bool {
		inHiddenFolder := func(dir string) bool { return dir != path && paths.Within(dir, path) }
		return withinAny(s.HiddenByUser, path) || slices.ContainsFunc(s.Hidden, inHiddenFolder)
	}

	for _, settings := range toolchain.CopySettings(isHiddenAnyway, !s.Network) {
		wasHidden := slices.Contains(s.Hidden, settings.Path)
		s.Hidden = slices.DeleteFunc(slices.Clone(s.Hidden), func(path string) bool { return path == settings.Path })
		if slices.Contains(s.Writable, settings.Path) {
			continue
		}

		switch {
		case settings.Private && (wasHidden || !belongsToProject(s.Workspaces[0], settings.Path)):
			s.Hidden = append(s.Hidden, settings.Path)
		case wasHidden:
			s.Guarded = append(slices.Clip(s.Guarded), settings.Path)
		case withinAny(s.Workspaces, settings.Path):
			continue // git would take the copy for a change to the project's file.
		}
		if settings.Copy != "" {
			s.Settings = append(s.Settings, settings)
		}
	}
}

// pointAtCopies tells the tools where the copies of their settings are, for a back end that cannot mount them.
func (s *Spec) pointAtCopies() {
	for _, settings := range s.Settings {
		s.tools.PointAt(settings)
	}
}

// environment returns a command's variables, with those that it needs in the sandbox.
func (s *Spec) environment(env []string) []string {
	return s.tools.Apply(proc.SetVariables(env, s.Variables...))
}
