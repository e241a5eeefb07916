package patch

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/shell"

	"github.com/bamboo/bamboo/internal/paths"
)

// invocation matches the start of a line that runs apply_patch, and captures the folder of a cd before it.
var invocation = sync.OnceValue(func() *regexp.Regexp {
	const folder = `('[^']*'|"[^"]*"|(?:[^\s;&|<>()\\]|\\.)+)`
	return regexp.MustCompile(`^\s*(?:cd\s+` + folder + `\s*&&\s*)?apply_?patch[ \t]*(?:<<|['"])`)
})

// FromShell returns the patch in a shell line that starts by running apply_patch, perhaps after `cd DIR &&`. The line
// was to run in cwd, and the patch's paths are made to start at the workspace. A here-document is taken as it is
// written, quoted or not. If the line does anything more, what is returned is refused by [Parse].
func FromShell(line, workspace, cwd string) (string, bool) {
	if !strings.Contains(line, "patch") {
		return "", false
	}
	match := invocation().FindStringSubmatch(line)
	if match == nil {
		return "", false
	}
	if match[1] != "" {
		folder, ok := literalWord(match[1])
		if !ok {
			return "", false
		}
		cwd = below(cwd, folder)
	}
	if info, err := os.Stat(paths.Real(workspace, cwd)); err != nil || !info.IsDir() {
		return "", false // The shell says what is wrong.
	}

	if strings.HasSuffix(match[0], "<<") {
		return inFolder(line[len(match[0])-len("<<"):], cwd), true
	}
	argument, ok := literalWord(line[len(match[0])-1:])
	if !ok {
		return line, true
	}
	return inFolder(argument, cwd), true
}

// literalWord takes the quotes off one word. It reports false for anything that only a shell could work out.
func literalWord(written string) (string, bool) {
	expands := false
	words, err := shell.Fields(written, func(name string) string {
		if name == "HOME" {
			return paths.Home()
		}
		expands = expands || strings.Contains(written, "$"+name) || strings.Contains(written, "${"+name)
		return ""
	})
	if err != nil || expands || len(words) != 1 {
		return "", false
	}
	return words[0], true
}

// inFolder has the relative paths of a patch start in a folder, and takes off any here-document around it. A patch
// that does not parse is returned as it is.
func inFolder(patch, folder string) string {
	sections, err := Parse(patch)
	if err != nil {
		return patch
	}
	p := &parser{lines: splitLines(patch)}
	for _, section := range sections {
		p.lines[section.header] = string(section.Operation) + " " + below(folder, section.Path)
		if section.MoveTo != "" {
			p.lines[section.moveHeader] = moveMarker + " " + below(folder, section.MoveTo)
		}
	}
	_ = p.findMarkers() // Parse has found them.
	return strings.Join(p.lines[p.at-1:p.end+1], "\n") + "\n"
}

// below joins without cleaning, which would take "link/.." for the link's own folder.
func below(folder, path string) string {
	if folder == "" || folder == "." || filepath.IsAbs(path) || strings.HasPrefix(path, "~/") {
		return path
	}
	return strings.TrimSuffix(folder, "/") + "/" + path
}
