package sandbox

import (
	"slices"
)

// ForOneProgram returns the spec of a program that is trusted with the network and with some of the hidden places. It
// may write only its own temp folder and the places given. It gets no namespaces, in which root's files would seem to
// be nobody's, so that ssh would refuse its own settings.
func (s Spec) ForOneProgram(temp string, readable, writable []string) Spec {
	if s.ReadOnly {
		inWorkspace := func(path string) bool { return withinAny(s.Workspaces, path) }
		writable = slices.DeleteFunc(slices.Clone(writable), inWorkspace)
	}
	s.hideOthersSpills()
	return Spec{
		Temp:         temp,
		Hidden:       s.Hidden,
		Network:      true,
		IsForProgram: true,
		Readable:     readable,
		Writable:     writable,
	}
}

// MayWrite reports whether commands could make or change a file, going by the folders that are open to them.
func (s Spec) MayWrite(path string) bool {
	s.setTemp()
	return withinAny(s.writable(), path) || withinAny([]string{s.Temp}, path) && !withinAny(s.readOnlyInTemp(), path)
}
