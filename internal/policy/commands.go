package policy

import (
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/tools"
)

// risky lists the commands that ask even inside the sandbox, because they destroy work, act on
// other machines, or act on this one as a whole.
var risky = strings.Split(`rm *|shred *|unlink *|find -delete *|sudo *|doas *|su *|pkexec *|dd *|mkfs*|mkswap *|fdisk *|sfdisk *|parted *|wipefs *|`+
	`mount *|umount *|shutdown *|reboot *|halt *|poweroff *|killall *|pkill *|crontab *|iptables *|nft *|chown -R *|chmod -R *|`+
	`systemctl stop *|systemctl restart *|systemctl disable *|systemctl reboot *|systemctl poweroff *|`+
	`git push *|git reset --hard *|git clean -f *|git clean --force *|git restore *|git checkout -- *|git checkout . *|git checkout -f *|git checkout --force *|`+
	`git switch -f *|git switch --force *|git switch --discard-changes *|git rm -f *|git rm --force *|git branch -d -f *|git branch --delete --force *|`+
	`git branch -D *|git stash drop *|git stash clear *|git filter-branch *|git reflog expire *|git update-ref -d *|`+
	`npm publish *|cargo publish *|twine upload *|docker push *|docker rm *|docker system prune *|gh pr merge *|gh repo delete *|`+
	`kubectl delete *|kubectl apply *|kubectl drain *|helm uninstall *|terraform apply *|terraform destroy *`, "|")

// risk returns the entry of the risky list that the command matches, if any.
func (c command) risk(l *line) string {
	if args := c.arguments(); c.name() == "git" && len(args) > 1 {
		switch {
		case args[0] == "clean" && hasOption(args, "-n"),
			args[0] == "restore" && hasOption(args, "--staged") && !mayUse(args, "-W --worktree"):
			return ""
		case args[0] == "checkout" && !mayUse(args, "-b -B") && slices.ContainsFunc(operands(args[1:]), l.exists):
			return "git checkout FILE"
		}
	}
	for _, pattern := range risky {
		if pattern[0] == c.name()[0] && c.resembles(strings.Fields(pattern)) >= ifOperands {
			return strings.TrimRight(pattern, " *")
		}
	}
	return ""
}

func (l *line) exists(word string) bool {
	return slices.ContainsFunc(l.resolve(word), func(p tools.Path) bool {
		_, err := os.Lstat(p.Named)
		return err == nil
	})
}

// arguments returns those of the command, less git's options before its subcommand and their values.
func (c command) arguments() []string {
	args := c.words[1:]
	for c.name() == "git" && len(args) > 1 && isOption(args[0]) {
		if slices.Contains(strings.Fields("-C -c --git-dir --work-tree --namespace --config-env"), args[0]) {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}

// readsOnlyNames is true of commands that never show what is in the files that they are given.
func (c command) readsOnlyNames() bool {
	return len(c.words) > 1 && c.harmless() && (slices.Contains(strings.Fields("ls test [ stat du find realpath"), c.name()) && !slices.ContainsFunc(c.words, runsAnother) ||
		c.name() == "git" && slices.Contains(strings.Fields("check-ignore status ls-files"), c.words[1]))
}

func runsAnother(option string) bool {
	return slices.Contains([]string{"-exec", "-execdir", "-ok", "-okdir"}, option)
}

// readers are the programs that change nothing, each with the options that would make it write or
// run something. A single letter counts in any cluster, and a long option by any abbreviation.
var readers = func() map[string]string {
	all := map[string]string{
		"date": "-s --set", "file": "-C --compile", "find": "-delete -fls -fprint -fprint0 -fprintf", "printf": "-v",
		"rg": "--pre --hostname-bin", "sort": "-o --output --compress-program", "tree": "-o -R",
	}
	for name := range strings.FieldsSeq(`: [ basename cat cd cksum cmp column comm cut df diff dirname du echo egrep exit false fgrep fold free grep head
		id jq ls md5sum nl nproc od paste printenv ps pwd readlink realpath rev seq sha1sum sha256sum sleep stat strings tac tail test tr true type
		uname uptime wc which whoami`) {
		all[name] = ""
	}
	return all
}()

var gitReaders = strings.Fields("blame cat-file check-ignore describe diff grep log ls-files ls-tree merge-base rev-list rev-parse shortlog show show-ref status version")

// harmless reports whether the command is known to change nothing.
func (c command) harmless() bool {
	args := c.words[1:]
	if writers, ok := readers[c.name()]; ok {
		return c.standard() && !mayUse(args, writers)
	}
	only := func(allowed string) bool {
		return !slices.ContainsFunc(args, func(arg string) bool { return !slices.Contains(strings.Fields(allowed), arg) })
	}
	switch name := c.name(); {
	case !c.standard():
		return false
	case name == "git":
		for len(args) > 2 && args[0] == "-C" {
			args = args[2:]
		}
		if len(args) > 1 && args[0] == "--no-pager" {
			args = args[1:]
		}
		return len(args) > 0 && (slices.Contains(gitReaders, args[0]) && !mayUse(args[1:], "--output --ext-diff -O --open-files-in-pager") ||
			slices.Contains([]string{"branch", "remote", "tag"}, args[0]) && only(args[0]+" -a -r -v -vv --all --list --show-current") && !slices.Contains(args[1:], args[0]))
	case name == "sed":
		printsLines, _ := regexp.MatchString(`^[0-9]+(,([0-9]+|\$))?p$`, strings.Join(args[min(1, len(args)):min(2, len(args))], ""))
		return printsLines && args[0] == "-n" && !slices.ContainsFunc(args[2:], func(arg string) bool { return arg == unknown || isOption(arg) })
	case name == "uniq":
		return only("-c -d -u -i")
	case name == "command":
		return len(args) > 0 && strings.EqualFold(args[0], "-v")
	}
	return c.wrapper
}

// mayUse reports whether args may hold one of the options.
func mayUse(args []string, options string) bool {
	for option := range strings.FieldsSeq(options) {
		if slices.Contains(args, unknown) || hasOption(args, option) {
			return true
		}
	}
	return false
}

// hasOption finds an option however it is spelt: -r in -fr, and --force as --forc or --force=x.
func hasOption(args []string, option string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		switch {
		case arg == option:
			return true
		case strings.HasPrefix(option, "--"):
			return len(name) > 2 && strings.HasPrefix(option, name) && !strings.Contains(option, "=") || name == option
		case len(option) == 2:
			return isOption(arg) && arg[1] != '-' && strings.Contains(arg[1:], option[1:])
		}
		return false
	})
}

// files returns the arguments that may name files.
func (c command) files() (files []string) {
	if c.wrapper || slices.Contains([]string{"echo", "printf"}, c.name()) {
		return nil
	}
	args := c.words[1:]
	if first := slices.IndexFunc(args, func(arg string) bool { return !isOption(arg) }); first >= 0 &&
		slices.Contains([]string{"grep", "egrep", "fgrep", "rg"}, c.name()) && !mayUse(args, "-e -f --regexp --file --files") {
		args = slices.Delete(slices.Clone(args), first, first+1) // the pattern
	}
	for _, arg := range args {
		_, value, hasValue := strings.Cut(arg, "=")
		switch {
		case hasValue && isOption(arg):
			files = append(files, strings.TrimPrefix(value, "@"))
		case hasValue:
			files = append(files, arg, strings.TrimPrefix(value, "@"))
		case isOption(arg):
		case c.name() == "git" && strings.Contains(arg, ":"): // HEAD:path
			files = append(files, arg[strings.IndexByte(arg, ':')+1:])
		default:
			files = append(files, strings.TrimPrefix(arg, "@"))
		}
	}
	return files
}
