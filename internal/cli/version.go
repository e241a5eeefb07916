package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/version"
)

// build says which program this is.
type build struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func (b build) String() string {
	return fmt.Sprintf("bamboo %s (%s, %s)", b.Version, b.Go, b.Platform)
}

func buildInfo() build {
	return build{
		Version:  version.String(),
		Go:       runtime.Version(),
		Platform: runtime.GOOS + "/" + runtime.GOARCH,
	}
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  bamboo version -o json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			info := buildInfo()
			return a.report(info, info.String())
		},
	}
}
