package preset

import "strings"

// SSHCall is what ssh is told to do.
type SSHCall struct {
	// Host is empty if none is named.
	Host string
	// Remote are the words of the command to run there.
	Remote []string
	// RunsInput is true if there is no command, so that a shell there runs the standard input.
	RunsInput bool
	// Local are the commands that its options run on this machine.
	Local      []string
	Objections []Objection
}

// sshValued are the letters of the options that take a value.
const sshValued = "BbcDEeFIiJLlmOoPpQRSWw"

// ReadSSH takes apart the arguments of ssh, which reads options after the host too.
func ReadSSH(args []string) SSHCall {
	var call SSHCall
	var reading Reading
	needsShell := true

	i := 0
	for endOfOptions := false; i < len(args); i++ {
		arg := args[i]
		if arg == "--" && !endOfOptions {
			endOfOptions = true
			continue
		}
		if endOfOptions || len(arg) < 2 || arg[0] != '-' {
			if call.Host != "" {
				break
			}
			call.Host = arg
			continue
		}

		options, usedNext := sshOptionsIn(args, i)
		for _, option := range options {
			vetSSHOption(&reading, option)
			call.addCommandOf(option)
			needsShell = needsShell && !among("-N -n -f -G -V -O -Q -W", option.name)
		}
		if usedNext {
			i++
		}
	}

	call.Remote = append(call.Remote, args[min(i, len(args)):]...)
	call.RunsInput = call.Host != "" && len(call.Remote) == 0 && needsShell && !strings.HasPrefix(call.Host, "git@")
	call.Objections = reading.Objections
	return call
}

// sshOptionsIn returns the options in one word, and whether the next word is the value of the last.
func sshOptionsIn(args []string, index int) (options []argument, usedNext bool) {
	word := args[index]
	for i := 1; i < len(word); i++ {
		option := argument{index: index, name: "-" + word[i:i+1]}
		if !strings.Contains(sshValued, word[i:i+1]) {
			options = append(options, option)
			continue
		}

		option.value = word[i+1:]
		usedNext = option.value == "" && index+1 < len(args)
		if usedNext {
			option.value = args[index+1]
		}
		return append(options, option), usedNext
	}
	return options, false
}

// sshSetting splits the value of -o, which may have spaces, an equals sign or both after its keyword.
func sshSetting(option argument) (keyword, value string) {
	setting := strings.TrimSpace(option.value)
	end := strings.IndexAny(setting, "= \t")
	if end < 0 {
		return strings.ToLower(setting), ""
	}
	return strings.ToLower(setting[:end]), strings.TrimLeft(setting[end:], "= \t")
}

func (c *SSHCall) addCommandOf(option argument) {
	if option.name != "-o" {
		return
	}
	switch keyword, value := sshSetting(option); keyword {
	case "remotecommand":
		c.Remote = append(c.Remote, value)
	case "proxycommand", "localcommand", "knownhostscommand":
		c.Local = append(c.Local, value)
	}
}

// vetSSHOption accepts only what changes neither the host, the user nor the keys, and runs and forwards nothing.
func vetSSHOption(reading *Reading, option argument) {
	const (
		options  = "-4 -6 -a -C -k -n -q -T -t -v -x"
		keywords = "batchmode connecttimeout connectionattempts serveraliveinterval serveralivecountmax loglevel " +
			"requesttty compression"
	)
	const reason = "is not known to leave the host, the keys and the code that runs as they are"
	keyword, _ := sshSetting(option)
	switch {
	case among(options, option.name), option.name == "-o" && among(keywords, keyword):
	case option.name == "-o":
		reading.object(option.index, "-o "+keyword, reason)
	default:
		reading.object(option.index, option.name, reason)
	}
}

// readCopyOverSSH reads the arguments of scp and sftp.
func readCopyOverSSH(args []string) Reading {
	options := syntax{
		valued:  "-b -c -i -l -P",
		refused: map[string]string{runsCode: "-o -F -S -D -b", sendsElsewhere: "-J -A"},
	}
	return Reading{Objections: options.parse(args).reading.Objections}
}

func readRsync(args []string) Reading {
	options := syntax{refused: map[string]string{runsCode: "-e --rsh --rsync-path"}}
	return Reading{Objections: options.parse(args).reading.Objections}
}
