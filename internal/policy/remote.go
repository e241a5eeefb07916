package policy

import (
	"cmp"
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
		for _, reading := range commandsOfDocker(args) {
			remote.addIfAny(reading, stdin)
		}
	default:
		return nil
	}
	return remote
}

func (l *line) readSSH(call preset.SSHCall, stdin string) {
	for _, local := range call.Local {
		l.readScript(local)
	}
	if call.Host == unknown && len(call.Remote) > 1 { // That word may be options, and the next the host.
		l.readScript(strings.Join(call.Remote[1:], " "))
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

// commandsOfDocker returns the command of exec or run, also those of compose. Docker has too many options to list, so
// there are two readings: in one, a long option that is not known takes a value, and in the other it does not.
func commandsOfDocker(args []string) [][]string {
	const (
		valued   = "-e -u -w -v -p -l -h -m --env --user --workdir --volume --name --network --entrypoint"
		switches = "--detach --interactive --tty --privileged --rm --init"
	)
	verb := slices.IndexFunc(args, func(arg string) bool { return arg == "exec" || arg == "run" })
	if verb < 0 {
		return nil
	}
	args = args[verb+1:]

	others := slices.DeleteFunc(slices.Clone(args), func(arg string) bool {
		return !strings.HasPrefix(arg, "--") || slices.Contains(strings.Fields(switches), arg)
	})
	var readings [][]string
	for _, valuedOptions := range []string{valued, valued + " " + strings.Join(others, " ")} {
		words := afterOperand(args, wrapper{valuedOptions: valuedOptions})
		entrypoint := optionValues(args[:len(args)-len(words)], "--entrypoint", "--entrypoint")
		readings = append(readings, slices.Concat(entrypoint, words))
	}
	return readings
}

// LocalArguments counts the arguments of a command that come before what it runs elsewhere.
func LocalArguments(words []string) int {
	args := words[1:]
	switch words[0] {
	case "ssh":
		return 0 // Its own options name no file that a model may choose.
	case "kubectl", "oc":
		return len(args) - len(commandOfKubectl(args))
	case "docker", "podman", "nerdctl":
		if readings := commandsOfDocker(args); len(readings) > 0 {
			return max(len(args)-len(readings[len(readings)-1]), 0)
		}
	}
	return len(args)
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
		listed := inner.listedRisk()
		if c.startsThrowawayContainer() && inner.name() == "rm" {
			listed = ""
		}
		if risk := cmp.Or(listed, l.clientRisk(inner), l.remoteRisk(inner)); risk != "" {
			return risk
		}
	}
	if c.hidesRemote() {
		return l.unaccountedRisk(phrasesOf(l.source))
	}
	return ""
}

// startsThrowawayContainer reports whether the command is a `docker run` that is given none of this machine's files.
func (c command) startsThrowawayContainer() bool {
	args := c.words[1:]
	isRun := c.name() == "docker" && len(args) > 0 && args[0] == "run"
	own := args[:LocalArguments(c.words)]
	return isRun && !mayUse(own, "-v", "--volume", "--mount", "--volumes-from", "--privileged")
}
