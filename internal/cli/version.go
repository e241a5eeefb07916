package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// version is that of a build that the Go tool has not stamped with one.
var version = "0.1.0-dev"

type build struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func (b build) String() string { return fmt.Sprintf("bamboo %s (%s, %s)", b.Version, b.Go, b.Platform) }

func buildInfo() build {
	b := build{version, runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		b.Version = info.Main.Version[1:]
	}
	return b
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Example: "  bamboo version -o json", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.report(buildInfo(), buildInfo().String()) },
	}
}
