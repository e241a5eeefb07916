package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/shellword"
)

const (
	// maxFileObstacles is how many refused places are named for one command.
	maxFileObstacles = 3
	// maxComplaints is how many lines that complain of a file are looked into, from the last.
	maxComplaints = 20
	// linesBeforeCause is how far above the cause of an error its path may stand.
	linesBeforeCause = 3
)

// These are what programs print, in lower case, when they are refused a file.
var (
	readOnlySymptoms = []string{"read-only file system", "erofs", "resource busy", "ebusy"}
	deniedSymptoms   = []string{"permission denied", "eacces", "accessdenied", "operation not permitted", "eperm"}
)

// fileObstacles lists the refused places that the output complains of. With mounts, a refused write is
// always told as a read-only file system, so a denied permission on an ordinary file is not the sandbox's doing.
func (s *Spec) fileObstacles(lines []string, dir string, hasMounts bool) []Obstacle {
	var obstacles []Obstacle
	complaints := 0
	for i := range slices.Backward(lines) {
		line := lines[i : i+1]
		isReadOnly := anyHas(line, readOnlySymptoms)
		if !isReadOnly && !anyHas(line, deniedSymptoms) {
			continue
		}

		context := lines[max(i-linesBeforeCause, 0) : i+1]
		obstacle, found := s.firstObstacle(pathsIn(context, dir), isReadOnly || !hasMounts)
		if found && !slices.Contains(obstacles, obstacle) {
			obstacles = append(obstacles, obstacle)
		}
		complaints++
		if complaints == maxComplaints || len(obstacles) == maxFileObstacles {
			break
		}
	}
	return obstacles
}

// pathsIn returns what may be paths in the last of the lines that has any, from its end. A relative one
// must be quoted, have a slash, or stand before a colon.
func pathsIn(lines []string, dir string) []string {
	for _, line := range slices.Backward(lines) {
		var found []string
		for _, word := range slices.Backward(strings.Fields(line)) {
			name := strings.TrimRight(strings.Trim(word, "'\"`‘’()[]<>,;:"), ".'\"`’")
			isQuoted := strings.ContainsAny(word, "'\"`‘")
			if name != "" && (isQuoted || strings.Contains(name, "/") || strings.HasSuffix(word, ":")) {
				found = append(found, paths.Real(dir, strings.TrimPrefix(name, "unix://")))
			}
		}
		if found != nil {
			return found
		}
	}
	return nil
}

func (s *Spec) firstObstacle(places []string, mayBeWrite bool) (Obstacle, bool) {
	for _, path := range places {
		info, err := os.Stat(path)
		exists := err == nil
		switch {
		case withinAny(s.Hidden, path):
			return Obstacle{Cause: "the sandbox hides " + path + ", as it does all credentials"}, true
		case exists && info.Mode().Type() == fs.ModeSocket && !s.Network:
			return Obstacle{Cause: "the sandbox cannot reach the socket " + path}, true
		case !mayBeWrite || exists && isProgram(path, info):
			// A message often names the program that prints it.
		case withinAny(s.Guarded, path):
			cause := "the sandbox keeps " + path + " read-only, since it would later run outside the sandbox"
			return Obstacle{Cause: cause}, true
		case !s.mayWrite(path):
			return Obstacle{Cause: "the sandbox does not let commands write " + path, Flag: s.flagToWrite(path)}, true
		}
	}
	return Obstacle{}, false
}

func isProgram(path string, info fs.FileInfo) bool {
	return info.Mode().IsRegular() && info.Mode().Perm()&0o111 != 0 && strings.HasSuffix(filepath.Dir(path), "bin")
}

func (s *Spec) mayWrite(path string) bool {
	if withinAny(s.writable(), path) {
		return true
	}
	return paths.Within(s.Temp, path) && !withinAny(s.readOnlyInTemp(), path)
}

// flagToWrite opens the folder that holds a path, unless that would open the home folder or the root.
func (s *Spec) flagToWrite(path string) string {
	if s.ReadOnly && withinAny(s.Workspaces, path) {
		return "--permission-mode auto"
	}

	// Only what exists can be opened.
	folder := path
	below := path
	for !isFolder(folder) && !isRoot(folder) {
		below = folder
		folder = filepath.Dir(folder)
	}
	switch {
	case paths.Within(folder, paths.Real("", paths.Home())):
		return "--writable " + shellword.Quote(below)
	case s.ReadOnly:
		return "--writable " + shellword.Quote(folder)
	default:
		return "--add-dir " + shellword.Quote(folder)
	}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
