//go:build linux

package released

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bamboo/bamboo/internal/cli"
)

// probeCommands states each command, how many arguments it accepts, and its flags.
func probeCommands(t *testing.T, f *facts) {
	// A developer's own variables would show as the defaults of flags.
	for _, name := range []string{"TEMPORAL_ADDRESS", "TEMPORAL_NAMESPACE", "TEMPORAL_TASK_QUEUE"} {
		must(t, os.Unsetenv(name))
	}

	root := cli.Commands()
	root.InitDefaultHelpCmd()
	root.InitDefaultVersionFlag()
	describeCommand(f, root)
}

func describeCommand(f *facts, cmd *cobra.Command) {
	path := cmd.CommandPath()
	for count := range 4 {
		if cmd.ValidateArgs(slices.Repeat([]string{"word"}, count)) == nil {
			f.state("%s: accepts %d arguments", path, count)
		}
	}

	cmd.InitDefaultHelpFlag()
	for _, flags := range []*pflag.FlagSet{cmd.LocalFlags(), cmd.InheritedFlags()} {
		flags.VisitAll(func(flag *pflag.Flag) { describeFlag(f, path+" --"+flag.Name, flag) })
	}
	for _, child := range cmd.Commands() {
		describeCommand(f, child)
	}
}

func describeFlag(f *facts, subject string, flag *pflag.Flag) {
	if flag.Shorthand != "" {
		f.state("%s: is also -%s", subject, flag.Shorthand)
	}

	value := "takes a value"
	if flag.NoOptDefVal != "" {
		value = "takes no value"
	}
	// Each of pflag's types has its own way to spell that there is no default.
	if slices.Contains([]string{"", "[]", "false"}, flag.DefValue) {
		f.state("%s: %s", subject, value)
	} else {
		f.state("%s: %s, by default %s", subject, value, flag.DefValue)
	}

	if repeats(flag) {
		f.state("%s: repeats", subject)
	}
}

// repeats reports whether each use of the flag adds a value. It sets the flag to find out.
func repeats(flag *pflag.Flag) bool {
	// A single-valued setting may keep every value and use the last. The probe of variables shows which one counts.
	isSingleSetting := slices.ContainsFunc(settings, func(s setting) bool { return s.flag == flag.Name && !s.isList })
	if isSingleSetting || flag.NoOptDefVal != "" {
		return false
	}
	if flag.Value.Set("first") != nil || flag.Value.Set("second") != nil {
		return false
	}
	return strings.Contains(flag.Value.String(), "first,second")
}
