package policy

import (
	"fmt"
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
	case p.private(path):
		n.usual = p.unasked(false, false, "it may hold credentials")
	case !writes:
	case p.runsUnconfined(path):
		n.usual = p.unasked(false, false, "it would later run outside the sandbox")
	case !within(p.Workspaces, path.Real):
		n.usual = p.unasked(false, false, "it is outside the workspace")
	default:
		n.usual = p.unasked(false, true, "it changes a file")
	}
	return n
}

// pathNeed is a need that only rules oppose. What may not be read may not be changed either.
func (p *Policy) pathNeed(tool string, path tools.Path, writes bool) need {
	kind := readRule
	if writes {
		kind = editRule
	}
	shown := paths.Show(p.Workspaces[0], path.Real)
	if !strings.Contains(shown, "/") {
		shown = "./" + shown
	}
	return need{
		opposedBy: func(r Rule) certainty {
			return certain((r.tool == kind || r.tool == readRule || r.names(tool)) && r.touches(path))
		},
		coveredBy: func(r Rule) bool {
			if r.Foreign && strings.Contains(r.pattern, "*") && (p.private(path) || writes && p.runsUnconfined(path)) {
				return false
			}
			return (r.tool == kind || r.tool == editRule && r.pattern != "" && !p.private(path) || r.names(tool)) &&
				(r.pattern == "" || r.holds(path.Real, false))
		},
		usual: p.unasked(true, true, ""),
		grant: fmt.Sprintf("%s(%s)", kind, escapeGlob(shown)),
	}
}

// MayList reports whether a search may look into a file unasked.
func (p *Policy) MayList(tool string, path tools.Path) bool {
	if p.Ceiling != nil && !p.Ceiling.MayList(tool, path) {
		return false
	} else if len(p.Deny)+len(p.Ask) == 0 && !p.private(path) {
		return true // the usual case, for each file of a large tree
	}
	n := p.fileNeed(tool, path, false)
	opposedBy := n.opposedBy
	n.opposedBy = func(r Rule) certainty { return min(certain(r.pattern != ""), opposedBy(r)) } // a bare rule has judged the call
	return p.decideNeed("", n).Verdict == Allow
}

func (p *Policy) private(path tools.Path) bool {
	return isSecretFile(path) || within(p.Credentials, path.Real) || within(p.Hidden, path.Real)
}

// isSecretFile knows .env files and private keys by name, wherever they are.
func isSecretFile(path tools.Path) bool {
	return slices.ContainsFunc([]string{path.Named, path.Real}, func(file string) bool {
		name := strings.ToLower(filepath.Base(file))
		if variant, ok := strings.CutPrefix(name, ".env."); ok {
			return !slices.Contains([]string{".example", ".sample", ".template", ".dist"}, filepath.Ext("."+variant))
		}
		return slices.Contains([]string{".env", ".netrc", ".git-credentials", "id_rsa", "id_ecdsa", "id_ed25519"}, name) ||
			name == "environ" && strings.HasPrefix(file, "/proc/")
	})
}

// runsUnconfined reports whether changing a path could make git or bamboo run something. All of
// .git counts, since more files than hooks and config can redirect git.
func (p *Policy) runsUnconfined(path tools.Path) bool {
	return slices.Contains(p.Scripts, path.Real) || slices.ContainsFunc([]string{path.Named, path.Real}, func(file string) bool {
		for _, workspace := range p.Workspaces {
			file = paths.Show(workspace, file)
		}
		return slices.ContainsFunc(strings.Split(strings.ToLower(filepath.ToSlash(file)), "/"), func(name string) bool {
			return slices.Contains([]string{".git", ".bamboo", ".githooks", ".husky"}, name)
		})
	})
}

func within(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return paths.Within(dir, path) })
}
