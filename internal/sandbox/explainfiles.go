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
	// To root, who may look into any folder, a hidden one seems empty.
	missingSymptoms = []string{"no such file", "enoent"}
)

// fileObstacles lists the refused places that the output complains of. With mounts, a refused write is
// always told as a read-only file system, so a denied permission on an ordinary file is not the sandbox's doing.
func (s *Spec) fileObstacles(lines []string, dir string, hasMounts bool) []Obstacle {
	if !anyHas(lines, readOnlySymptoms, deniedSymptoms, missingSymptoms) {
		return nil
	}

	var obstacles []Obstacle
	complaints := 0
	for i := range slices.Backward(lines) {
		line := lines[i : i+1]
		isReadOnly := anyHas(line, readOnlySymptoms)
		isDenied := anyHas(line, deniedSymptoms)
		if !isReadOnly && !isDenied && !anyHas(line, missingSymptoms) {
			continue
		}

		context := lines[max(i-linesBeforeCause, 0) : i+1]
		mayBeWrite := isReadOnly || isDenied && !hasMounts
		obstacle, found := s.firstObstacle(pathsIn(context, dir), mayBeWrite)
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

// pathsIn returns what may be the path that the last of the lines complains of, likeliest first.
func pathsIn(lines []string, dir string) []string {
	for i, line := range slices.Backward(lines) {
		names := namesIn(line, i == len(lines)-1)
		if len(names) == 0 {
			continue
		}
		var found []string
		for _, name := range slices.Backward(names) {
			found = append(found, paths.Real(dir, name))
		}
		return found
	}
	return nil
}

// namesIn returns the words of a line that are quoted or have a slash. In the line that gives the cause, a word
// before a colon counts too, except for the name of the program that opens it.
func namesIn(line string, givesCause bool) []string {
	var names []string
	words := strings.Fields(line)
	opensWithName := false
	for i, word := range words {
		name := strings.TrimRight(strings.TrimLeft(word, "'\"`‘([<"), "'\"`’)]>,;:.")
		isQuoted := strings.ContainsAny(word, "'\"`‘")
		beforeColon := strings.HasSuffix(word, ":")
		if name != "" && (isQuoted || strings.Contains(name, "/") || givesCause && beforeColon) {
			names = append(names, strings.TrimPrefix(name, "unix://"))
			opensWithName = opensWithName || i == 0 && beforeColon
		}
	}
	if opensWithName && len(names) > 1 {
		return names[1:]
	}
	return names
}

func (s *Spec) firstObstacle(places []string, mayBeWrite bool) (Obstacle, bool) {
	for _, path := range places {
		info, err := os.Stat(path)
		exists := err == nil
		switch {
		case exists && withinAny(s.Hidden, path) && !s.isOpenedBelowHidden(path):
			return Obstacle{Cause: "the sandbox hides " + path}, true
		case exists && info.Mode().Type() == fs.ModeSocket && !s.Network && !withinAny(s.Workspaces, path):
			return Obstacle{Cause: "the sandbox cannot reach the socket " + path}, true
		case !mayBeWrite:
			continue
		case withinAny(s.Guarded, path):
			cause := "the sandbox keeps " + path + " read-only, since it would later run outside the sandbox"
			return Obstacle{Cause: cause}, true
		case !s.mayWrite(path):
			return s.obstacleToWriting(path), true
		}
	}
	return Obstacle{}, false
}

// isOpenedBelowHidden reports whether the most specific place that holds a path is an open one.
func (s *Spec) isOpenedBelowHidden(path string) bool {
	for dir := path; !slices.Contains(s.Hidden, dir) && !isRoot(dir); dir = filepath.Dir(dir) {
		if slices.Contains(s.writable(), dir) || dir == s.Spills {
			return true
		}
	}
	return false
}

func (s *Spec) mayWrite(path string) bool {
	if withinAny(slices.DeleteFunc(slices.Clone(s.writable()), isMissing), path) {
		return true
	}
	return paths.Within(s.Temp, path) && !withinAny(s.readOnlyInTemp(), path)
}

// obstacleToWriting has a flag that opens the folder that holds a path, unless that would open the home folder or
// the root.
func (s *Spec) obstacleToWriting(path string) Obstacle {
	cause := "the sandbox does not let commands write " + path
	if s.ReadOnly && withinAny(s.Workspaces, path) {
		return Obstacle{Cause: cause, Flag: "--permission-mode auto"}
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
		if isMissing(below) {
			cause += ", and a flag opens " + below + " only once the user has made it"
		}
		return Obstacle{Cause: cause, Flag: "--writable " + shellword.Quote(below)}
	case s.ReadOnly:
		return Obstacle{Cause: cause, Flag: "--writable " + shellword.Quote(folder)}
	default:
		return Obstacle{Cause: cause, Flag: "--add-dir " + shellword.Quote(folder)}
	}
}

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return err != nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
