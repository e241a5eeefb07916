// Package version names this build.
package version

import (
	"runtime/debug"
	"strings"
)

// release is set by the linker in a packaged build.
var release string

// String is the release, or else the version that the Go tool stamped on the module.
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version[1:]
	}
	return "0.1.0-dev"
}
