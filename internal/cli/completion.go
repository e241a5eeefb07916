package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/journal"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/provider"
	"github.com/bamboo/bamboo/internal/text"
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
	registerSessionCompleters(root)
}

// registerSessionCompleters goes by command, since the --resume of a flow takes something else.
func registerSessionCompleters(root *cobra.Command) {
	find := func(path string) *cobra.Command {
		cmd, _, _ := root.Find(strings.Fields(path)) // Each of the commands below exists.
		return cmd
	}
	for _, path := range []string{"", "run"} {
		_ = find(path).RegisterFlagCompletionFunc("resume", completeSession) // It fails only if it is done twice.
	}
	for _, path := range []string{"sessions show", "sessions export", "sessions fork", "sessions rm", "undo"} {
		find(path).ValidArgsFunction = completeSession
	}
	find("replay").ValidArgsFunction = completeSessionOrFile
}

// completeSession offers the newest sessions first, each with its title.
func completeSession(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	const most = 200
	sessions, _ := journal.List() // A shell has nowhere to show an error.

	var ids []string
	for _, session := range sessions {
		if strings.HasPrefix(session.ID, typed) && len(ids) < most {
			ids = append(ids, cobra.CompletionWithDesc(session.ID, text.Clip(text.OneLine(session.Title), 60)))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

func completeSessionOrFile(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	ids, _ := completeSession(cmd, args, typed)
	return ids, cobra.ShellCompDirectiveKeepOrder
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
