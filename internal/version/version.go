// Package version names this build.
package version

import (
	"runtime/debug"
	"strings"
)

// release is set by the linker in a packaged build.
var release string

// String returns the release, or else the version that the Go tool stamped on the module.
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		if version, stamped := strings.CutPrefix(info.Main.Version, "v"); stamped {
			return version
		}
	}
	return "0.1.0-dev"
}
