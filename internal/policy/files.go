package policy

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/tools"
)

// fileNeed is a file tool's need to read or change a path.
func (p *Policy) fileNeed(tool string, path tools.Path, writes bool) need {
	n := p.pathNeed(tool, path, writes)
	switch {
	case writes && isApprovalFile(path):
		return p.ownApprovalNeed()
	case p.isPrivate(path):
		n.fallback = p.byMode(seriousImpact, "it may hold credentials")
	case !writes:
		// Any other file may be read in every mode.
	case p.runsUnconfined(path):
		n.fallback = p.byMode(seriousImpact, "it would later run outside the sandbox")
	case !p.isOpen(path.Real):
		n.fallback = p.byMode(seriousImpact, "it is outside the workspace")
	default:
		n.fallback = p.byMode(routineImpact, "it changes a file")
	}
	return n
}

// needsOfFiles are those of a tool that changes several files. A rule against any tool that could make a file's change
// opposes it. An allow rule covers it if it is for file_write, which can make any change, or for the closest tool.
func (p *Policy) needsOfFiles(tool string, files []tools.File) []need {
	var needs []need
	for _, file := range files {
		own := p.fileNeed(tool, file.Path, true)
		asOther := map[string]need{}
		for _, call := range file.Calls {
			asOther[call.Name] = p.fileNeed(call.Name, file.Path, true)
		}

		joint := own
		joint.opposedBy = func(r Rule) certainty {
			opposed := own.opposition(r, tool) == yes
			for name, other := range asOther {
				opposed = opposed || other.opposition(r, name) == yes
			}
			return certainIf(opposed)
		}
		joint.coveredBy = func(r Rule) bool {
			closest := file.Calls[0].Name
			return own.isCoveredBy(r, tool) || asOther[closest].isCoveredBy(r, closest) ||
				asOther["file_write"].isCoveredBy(r, "file_write")
		}
		needs = append(needs, joint)
	}
	return needs
}

// forwardedNeeds are those of a shell line that has become a call of the tool that it names. The deny and ask rules
// for that command still oppose it. It needs no allowing, since no command runs.
func (p *Policy) forwardedNeeds(shell, command string) []need {
	var needs []need
	for _, asCommand := range p.lineNeeds(shell, readLine(command, p.Workspaces[0]), false) {
		needs = append(needs, need{
			opposedBy: func(r Rule) certainty { return asCommand.opposition(r, shell) },
			fallback:  p.byMode(noImpact, ""),
		})
	}
	return needs
}

// pathNeed is a need to read or change a path that every mode allows, and only rules oppose.
func (p *Policy) pathNeed(tool string, path tools.Path, writes bool) need {
	kind := readRule
	if writes {
		kind = editRule
	}

	opposedBy := func(r Rule) certainty {
		// What may not be read may not be changed either.
		relevant := r.tool == kind || r.tool == readRule || r.namesTool(tool)
		return certainIf(relevant && r.opposesPath(path))
	}
	coveredBy := func(r Rule) bool {
		if r.Foreign && strings.Contains(r.pattern, "*") && p.isProtected(path, writes) {
			return false
		}
		relevant := r.tool == kind || r.namesTool(tool) || p.editImpliesRead(r, path)
		return relevant && r.coversPath(path.Real)
	}

	return need{
		opposedBy: opposedBy,
		coveredBy: coveredBy,
		fallback:  p.byMode(noImpact, ""),
		grant:     ruleText(kind, p.patternFor(path)),
	}
}

// editImpliesRead reports whether an allow rule about editing lets the path be read too, should its
// pattern match. It never does for credentials.
func (p *Policy) editImpliesRead(r Rule, path tools.Path) bool {
	return r.tool == editRule && r.pattern != "" && !p.isPrivate(path)
}

// patternFor returns a pattern that names just the path.
func (p *Policy) patternFor(path tools.Path) string {
	name := paths.Show(p.Workspaces[0], path.Real)
	if !strings.Contains(name, "/") {
		name = "./" + name // With no slash, it would match that name at any depth.
	}
	return globEscaper.Replace(name)
}

// MayList reports whether a search may look into a file without approval.
func (p *Policy) MayList(tool string, path tools.Path) bool {
	if p.Ceiling != nil && !p.Ceiling.MayList(tool, path) {
		return false
	}
	// This is the usual case, and it must be quick: a search asks about each file of a large tree.
	if len(p.Deny) == 0 && len(p.Ask) == 0 && !p.isPrivate(path) {
		return true
	}

	n := p.fileNeed(tool, path, false)
	opposedBy := n.opposedBy
	n.opposedBy = func(r Rule) certainty {
		if r.pattern == "" {
			return no // A rule with no pattern has already judged the call as a whole.
		}
		return opposedBy(r)
	}
	return p.decideNeed("", n).Verdict == Allow
}

// isProtected reports whether the access could expose credentials or plant code that runs unconfined.
func (p *Policy) isProtected(path tools.Path, writes bool) bool {
	if p.isPrivate(path) {
		return true
	}
	return writes && p.runsUnconfined(path)
}

// isPrivate reports whether the path may hold credentials, or the user has hidden it.
func (p *Policy) isPrivate(path tools.Path) bool {
	return isSecretFile(path) || paths.WithinAny(p.Credentials, path.Real) || paths.WithinAny(p.Hidden, path.Real) ||
		p.isOthersSpill(path.Real)
}

// isOpen reports whether a path lies where commands may write: in a workspace, in the temp folder, or in a place
// that the user has opened.
func (p *Policy) isOpen(path string) bool {
	return paths.WithinAny(p.Workspaces, path) || paths.WithinAny(p.Writable, path) || p.isInTemp(path)
}

// isInTemp reports whether a path lies in the temp folder, and not in a workspace or a home folder that does.
func (p *Policy) isInTemp(path string) bool {
	if p.Temp == "" || !paths.Within(p.Temp, path) || paths.WithinAny(p.Workspaces, path) {
		return false
	}
	home := paths.Real("", paths.Home())
	homeIsInTemp := home != p.Temp && paths.Within(p.Temp, home)
	return !homeIsInTemp || !paths.Within(home, path)
}

// runsUnconfined reports whether changing a path could make git or bamboo run something.
func (p *Policy) runsUnconfined(path tools.Path) bool {
	if p.inControlFolder(path.Named) || p.inControlFolder(path.Real) {
		return true
	}
	return paths.WithinAny(p.Guarded, path.Real) || paths.WithinAny(p.runByGit(), path.Real)
}

// holdsUnconfined reports whether a folder has, or could be given, a file of which [Policy.runsUnconfined] is true.
func (p *Policy) holdsUnconfined(dir string) bool {
	if slices.ContainsFunc(p.Workspaces, func(workspace string) bool { return paths.Within(dir, workspace) }) {
		return false
	}
	return slices.ContainsFunc(slices.Concat(p.Guarded, p.runByGit()), func(file string) bool {
		return paths.Within(dir, file)
	})
}

func (p *Policy) runByGit() []string {
	if p.RunByGit == nil {
		return nil
	}
	return p.RunByGit()
}

func (p *Policy) inControlFolder(file string) bool { return InControlFolder(p.Workspaces, file) }

// InControlFolder reports whether a path is, or is in, a folder from which git or bamboo takes settings or
// hooks. All of .git counts, since more files than its hooks and config can redirect git.
func InControlFolder(workspaces []string, path string) bool {
	// The folders above a workspace do not count.
	for _, workspace := range workspaces {
		path = paths.Show(workspace, path)
	}

	for name := range strings.SplitSeq(strings.ToLower(filepath.ToSlash(path)), "/") {
		switch name {
		case ".git", ".bamboo", ".githooks", ".husky":
			return true
		}
	}
	return false
}
