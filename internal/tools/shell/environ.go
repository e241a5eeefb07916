package shell

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/proc"
)

// nonInteractive holds the variables that keep programs from waiting for a person.
var nonInteractive = []string{
	"TERM=dumb",
	"NO_COLOR=1",
	"PAGER=cat",
	"GIT_PAGER=cat",
	"MANPAGER=cat",
	"SYSTEMD_PAGER=",
	"EDITOR=false",
	"VISUAL=false",
	// Git goes on with the message or the plan that it proposes, and gives up if there is none.
	"GIT_EDITOR=true",
	"GIT_SEQUENCE_EDITOR=true",
	"GIT_MERGE_AUTOEDIT=no",
	"GIT_TERMINAL_PROMPT=0",
	"GIT_ASKPASS=",
	"SSH_ASKPASS_REQUIRE=never",
	"DEBIAN_FRONTEND=noninteractive",
}

// AgentVariable is set for every command of an agent's, so that a program can tell who is running it.
const AgentVariable = "BAMBOO_AGENT"

// Environ builds the environment of commands: base, made non-interactive, then extra. The last entry
// for a name wins. PWD is left out, since a command may start in another folder.
func Environ(base, extra []string) []string {
	env := proc.SetVariables(base, slices.Concat(nonInteractive, extra, []string{AgentVariable + "=1"})...)
	return slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, "PWD=") })
}

// variablesNamedIn returns the entries of an environment that a line refers to, sorted.
func variablesNamedIn(line string, env []string) []string {
	var named []string
	for _, reference := range regexp.MustCompile(`\$\{?[#!]?(\w+)`).FindAllStringSubmatch(line, -1) {
		index := slices.IndexFunc(env, func(entry string) bool { return strings.HasPrefix(entry, reference[1]+"=") })
		if index >= 0 {
			named = append(named, env[index])
		}
	}
	slices.Sort(named)
	return slices.Compact(named)
}
