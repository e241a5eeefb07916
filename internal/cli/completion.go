package cli

import (
	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/provider"
)

// addCompletion adds the completion command, and teaches shells the values of flags.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		if cmd.Name() != "completion" {
			continue
		}
		cmd.Short = "Print a completion script for bash, zsh, fish or powershell"
		cmd.Example = `  source <(bamboo completion bash)
  bamboo completion fish > ~/.config/fish/completions/bamboo.fish`
		cmd.Args = subcommandOnly
		cmd.RunE = showHelp
	}

	registerCompleters(root, map[string]cobra.CompletionFunc{
		"output":          completeFrom("text", "json", "stream-json"),
		"color":           completeFrom("auto", "always", "never"),
		"thinking":        completeFrom("none", "low", "medium", "high"),
		"strategy":        completeFrom("react", "plan"),
		"permission-mode": completeFrom("read-only", "ask", "auto", "full"),
		"sandbox":         completeFrom("auto", "none"),
		"model":           completeModel,
		"fallback-model":  completeModel,
		"profile":         completeProfile,
	})
}

// registerCompleters gives each flag of a command and its descendants the completer that has its name.
func registerCompleters(cmd *cobra.Command, completers map[string]cobra.CompletionFunc) {
	for flag, complete := range completers {
		if cmd.Flags().Lookup(flag) != nil || cmd.PersistentFlags().Lookup(flag) != nil {
			_ = cmd.RegisterFlagCompletionFunc(flag, complete) // It fails only if it is done twice.
		}
	}
	for _, child := range cmd.Commands() {
		registerCompleters(child, completers)
	}
}

func completeFrom(values ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
}

func completeModel(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	var names []string
	for _, known := range provider.Catalog() {
		names = append(names, known.Provider+"/"+known.ID)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// completeProfile lets the shell offer files too, since a profile may be one.
func completeProfile(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	var names []string
	for _, entry := range profile.List(profile.Sources{}) {
		names = append(names, cobra.CompletionWithDesc(entry.Name, entry.Description))
	}
	return names, cobra.ShellCompDirectiveDefault
}
