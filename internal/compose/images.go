package compose

import (
	"net/url"
	"os"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/shell"

	"github.com/bamboo/bamboo/internal/paths"
)

const (
	imageEndingPattern = `\.(?i:png|jpe?g|gif|webp)`
	// imagePathPattern matches a whole path as terminals write one that is dragged onto them: in quotes, or with a
	// backslash before each space. Its group is the path.
	imagePathPattern = `(?:^|[\s(])(` +
		`'[/~][^\n]*?` + imageEndingPattern + `'` +
		`|"[/~][^"\n]*` + imageEndingPattern + `"` +
		`|(?:file://|~)?/(?:\\.|[^\s\\])*` + imageEndingPattern + `\b` +
		`)`
)

// ImagePaths returns the images whose whole paths stand in a line.
func ImagePaths(line string) []string {
	if !strings.Contains(line, "/") {
		return nil
	}
	var images []string
	for _, match := range regexp.MustCompile(imagePathPattern).FindAllStringSubmatch(line, maxMentions) {
		if path, found := ImageFile("/", match[1]); found {
			images = append(images, path)
		}
	}
	return images
}

// ImageFile returns the image that a text is the path of: as it is, as a shell would read it, or as a file URL.
func ImageFile(workspace, written string) (path string, found bool) {
	const longestPath = 4096
	written = strings.TrimSpace(written)
	if len(written) > longestPath {
		return "", false
	}

	readings := []string{written}
	if words, err := shell.Fields(written, os.Getenv); err == nil && len(words) == 1 { // It runs nothing.
		readings = append(readings, words[0])
	}
	if address, err := url.Parse(written); err == nil && address.Scheme == "file" {
		readings = append(readings, address.Path)
	}

	isImageName := regexp.MustCompile(imageEndingPattern + `$`)
	for _, reading := range readings {
		path := paths.Abs(workspace, reading)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && isImageName.MatchString(path) {
			return path, true
		}
	}
	return "", false
}
