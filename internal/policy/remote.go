package policy

import (
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/preset"
)

// This file finds the commands that another runs on some other machine or in a container. Deny and ask rules and the
// risky list see them. Their files are not this machine's, and whatever allows the command around them covers them.

// readRemote returns what a command runs elsewhere, or nil. Stdin is as for [line.addCommand].
func (l *line) readRemote(c command, stdin string) *line {
	remote := newLine("", unknown)
	remote.depth = l.depth
	remote.listings = maxListings // No folder of this machine says what a glob gives there.
	args := c.words[1:]

	switch c.name() {
	case "ssh":
		remote.readSSH(preset.ReadSSH(args), stdin)
	case "kubectl", "oc":
		remote.addIfAny(commandOfKubectl(args), stdin)
	case "docker", "podman", "nerdctl", "docker-compose":
		remote.addIfAny(commandOfDocker(c), stdin)
	default:
		return nil
	}
	return remote
}

func (l *line) readSSH(call preset.SSHCall, stdin string) {
	for _, local := range call.Local {
		l.readScript(local)
	}
	if call.RunsInput {
		l.readScript(stdin)
		return
	}

	// Ssh joins the words, and a shell reads them. One that is not known is taken for one word.
	l.source = strings.ReplaceAll(strings.Join(call.Remote, " "), unknown, `"$unknown"`)
	if len(call.Remote) > 0 && slices.Contains(shells, call.Remote[0]) && !strings.Contains(l.source, " -c") {
		l.addCommand(command{words: call.Remote}, stdin)
	}
	l.readScript(l.source)
	if slices.Contains(call.Remote, unknown) {
		l.hidesScript = true
	}
}

func (l *line) addIfAny(words []string, stdin string) {
	if len(words) > 0 {
		l.source = strings.Join(words, " ")
		l.addCommand(command{words: words}, stdin)
	}
}

// commandOfKubectl returns the command of exec, run or debug.
func commandOfKubectl(args []string) []string {
	end := slices.Index(args, "--")
	own := args
	if end >= 0 {
		own = args[:end]
	}
	verb := slices.IndexFunc(own, func(arg string) bool { return arg == "exec" || arg == "run" || arg == "debug" })
	switch {
	case verb < 0:
		return nil
	case end >= 0:
		return args[end+1:]
	case args[verb] != "exec":
		return nil
	default: // Older versions need no "--".
		return afterOperand(args[verb+1:], wrapper{valuedOptions: "-c --container -n --namespace --context"})
	}
}

// commandOfDocker returns the command of exec or run, also those of compose.
func commandOfDocker(c command) []string {
	args := c.words[1:]
	verb := slices.IndexFunc(args, func(arg string) bool { return arg == "exec" || arg == "run" })
	if verb < 0 {
		return nil
	}
	args = args[verb+1:]

	const switches = "-d -i -t -T -P -q --detach --interactive --tty --no-TTY --privileged --rm --init --read-only " +
		"--no-deps --quiet --publish-all --service-ports --build"
	var options wrapper
	for _, arg := range args { // Nearly all of their many options take a value.
		isSwitch := slices.Contains(strings.Fields(switches), arg) || strings.Trim(arg, "-ditT") == ""
		if isOption(arg) && !isSwitch {
			options.valuedOptions += " " + arg
		}
	}
	options.valuedOptions += " -e -u -w -v -p"

	words := afterOperand(args, options)
	own := args[:len(args)-len(words)]
	return slices.Concat(optionValues(own, "--entrypoint", "--entrypoint"), words)
}

// afterOperand returns the words that follow the first operand, and any options after that.
func afterOperand(args []string, program wrapper) []string {
	hasOperand := false
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch {
		case !isOption(arg) && hasOperand:
			return args[i:]
		case !isOption(arg):
			hasOperand = true
		case hasOperand && arg != "--" && arg != "-c" && arg != "-n":
			return args[i:]
		case !strings.Contains(arg, "=") && program.takesNextWord(arg):
			i++
		}
	}
	return nil
}

// remoteResembles is [command.resembles] for all that a command runs elsewhere.
func (c command) remoteResembles(pattern []string) certainty {
	if c.remote == nil {
		return no
	}
	surest := no
	for _, inner := range c.remote.commands {
		surest = max(surest, inner.resembles(pattern), inner.remoteResembles(pattern))
	}
	return surest
}

// hidesRemote reports whether some of what a command runs elsewhere cannot be worked out.
func (c command) hidesRemote() bool {
	return c.remote != nil && (c.remote.hidesSomething() || slices.ContainsFunc(c.remote.commands, command.hidesRemote))
}

// remoteRisk returns the entry of the risky list that a command runs elsewhere, or "".
func (l *line) remoteRisk(c command) string {
	if c.remote == nil {
		return ""
	}
	for _, inner := range c.remote.commands {
		for _, risk := range []string{inner.listedRisk(), l.clientRisk(inner), l.remoteRisk(inner)} {
			if risk != "" {
				return risk
			}
		}
	}
	if c.hidesRemote() {
		return l.unaccountedRisk(phrasesOf(l.source))
	}
	return ""
}
