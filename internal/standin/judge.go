package standin

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/preset"
	"github.com/bamboo/bamboo/internal/proc"
)

// judge returns an error unless a command may run, with its access if it has one.
func (b *Broker) judge(call Call, asked request, coverage policy.Coverage) error {
	if (call.OnlyLook || b.options.OnlyLook) && !coverage.OnlyReads() {
		return errors.New("this agent may only look for now")
	}
	if err := b.applyRules(call, asked); err != nil || coverage.Access == nil {
		return err
	}

	if changed := b.changedSetting(call, asked, coverage.Access); changed != "" {
		return fmt.Errorf("%s cannot be set for a command that has access; "+
			"use an option, or have the user name it in the entry's pass_env", changed)
	}
	for _, path := range b.absent {
		if _, err := os.Lstat(path); err == nil && slices.Contains(coverage.Access.Paths, path) {
			return fmt.Errorf("%s has been made since the run began, and could configure it", path)
		}
	}
	return checkFileArguments(asked, coverage.Access)
}

// applyRules puts no question, since a call that has begun cannot wait for an answer that may come from a later
// process.
func (b *Broker) applyRules(call Call, asked request) error {
	judgement := b.options.Policy.JudgeStart(asked.Words, asked.Dir)
	switch judgement.Verdict {
	case policy.Allow:
		return nil
	case policy.Deny:
		return fmt.Errorf("denied by policy (%s)", judgement.Rule)
	}

	mayHaveConsent := call.Approved || call.ByUser && !judgement.NeedsPerson
	if mayHaveConsent && policy.Shows(call.Line, call.Dir, asked.Words) {
		return nil
	}
	if b.options.Policy.AllowsAsWritten(call.Line, call.Dir, asked.Words) {
		return nil
	}
	remedy := "write it out in a call of its own"
	if judgement.Flag != "" {
		remedy += ", or run bamboo with " + judgement.Flag
	}
	return fmt.Errorf("it needs approval (%s); %s", judgement.Reason(), remedy)
}

// changedSetting names a variable that may have been set for the program, and that it would not get, or returns "". It
// might otherwise act on another account or cluster than was meant.
func (b *Broker) changedSetting(call Call, asked request, access *policy.Access) string {
	known := preset.Named(asked.Words[0])
	isMeantForProgram := func(name string) bool {
		switch {
		case slices.Contains(access.Variables, name):
			return true
		case known != nil:
			return slices.Contains(known.Secrets, name) || strings.HasPrefix(name, known.Prefix)
		case asked.Words[0] == "ssh" || name == "PATH":
			return false
		default: // Nothing is known of the variables that it reads.
			isAssigned := regexp.MustCompile(`\b` + regexp.QuoteMeta(name) + `=`).MatchString(call.Line)
			return isAssigned || slices.Contains(b.options.StepVariables, name)
		}
	}

	for _, entry := range asked.Env {
		name, value, _ := strings.Cut(entry, "=")
		isChanged := value != proc.Variable(b.options.Env, name) && !slices.Contains(access.PassedVariables, name)
		if isChanged && isMeantForProgram(name) {
			return name
		}
	}
	return ""
}

// checkFileArguments keeps a program from being told to send or print its own credentials. It stops slips only: a
// program that reads whatever file it is given can be led there by a link.
func checkFileArguments(asked request, access *policy.Access) error {
	private := append(slices.Clone(access.Paths), "/proc")
	for _, arg := range asked.Words[1:][:policy.LocalArguments(asked.Words)] {
		_, named := splitFileName(arg)
		path := paths.Real(asked.Dir, named)
		if named != "" && slices.ContainsFunc(private, func(place string) bool { return paths.Within(place, path) }) {
			return fmt.Errorf("%s holds credentials, which it could print or send elsewhere", named)
		}
	}
	return nil
}

// splitFileName returns the end of an argument that may name a file, as in x, --file=x and @x, and what precedes it.
func splitFileName(arg string) (prefix, name string) {
	name = arg
	if _, value, found := strings.Cut(arg, "="); found {
		name = value
	} else if strings.HasPrefix(arg, "-") {
		name = ""
	}
	name = strings.TrimPrefix(name, "@")
	return strings.TrimSuffix(arg, name), name
}
