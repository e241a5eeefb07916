package policy

import (
	"path/filepath"

	"github.com/bamboo/bamboo/internal/paths"
)

// isOthersSpill reports whether a path is in the folder of all projects' long results, and not in the agent's own.
func (p *Policy) isOthersSpill(path string) bool {
	return p.Spills != "" && paths.Within(filepath.Dir(p.Spills), path) && !paths.Within(p.Spills, path)
}
