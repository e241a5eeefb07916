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
		if cmd.Name() == "completion" {
			cmd.Short = "Print a completion script for bash, zsh, fish or powershell"
			cmd.Example = "  source <(bamboo completion bash)\n  bamboo completion fish > ~/.config/fish/completions/bamboo.fish"
			cmd.Args, cmd.RunE = subcommandOnly, func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
	}
	fixed := func(values ...string) cobra.CompletionFunc {
		return cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
	}
	register(root, map[string]cobra.CompletionFunc{
		"output":          fixed("text", "json", "stream-json"),
		"color":           fixed("auto", "always", "never"),
		"thinking":        fixed("none", "low", "medium", "high"),
		"strategy":        fixed("react", "plan"),
		"permission-mode": fixed("read-only", "ask", "auto", "full"),
		"sandbox":         fixed("auto", "none"),
		"model":           completeModel,
		"fallback-model":  completeModel,
		"profile":         completeProfile,
	})
}

func register(cmd *cobra.Command, completers map[string]cobra.CompletionFunc) {
	for flag, complete := range completers {
		if cmd.Flags().Lookup(flag) != nil || cmd.PersistentFlags().Lookup(flag) != nil {
			_ = cmd.RegisterFlagCompletionFunc(flag, complete) // fails only if done twice
		}
	}
	for _, child := range cmd.Commands() {
		register(child, completers)
	}
}

func completeModel(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	for _, known := range provider.Catalog() {
		names = append(names, known.Provider+"/"+known.ID)
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func completeProfile(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	for _, e := range profile.List(profile.Sources{}) {
		names = append(names, e.Name+"\t"+e.Description)
	}
	return names, cobra.ShellCompDirectiveDefault
}
