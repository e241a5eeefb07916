package policy

import (
	"regexp"
	"slices"
	"strings"
)

// risky lists the commands that ask even inside the sandbox, because they destroy work, act on
// other machines, or act on this one as a whole.
var risky = strings.Split(`rm *|shred *|unlink *|find -delete *|sudo *|doas *|su *|pkexec *|dd *|mkfs*|mkswap *|fdisk *|sfdisk *|parted *|wipefs *|`+
	`mount *|umount *|shutdown *|reboot *|halt *|poweroff *|killall *|pkill *|crontab *|iptables *|nft *|chown -R *|chmod -R *|`+
	`systemctl stop *|systemctl restart *|systemctl disable *|systemctl reboot *|systemctl poweroff *|`+
	`git push *|git reset --hard *|git clean -f *|git clean --force *|git restore *|git checkout -- *|git checkout . *|git checkout -f *|git checkout --force *|`+
	`git branch -D *|git stash drop *|git stash clear *|git filter-branch *|git reflog expire *|git update-ref -d *|`+
	`npm publish *|cargo publish *|twine upload *|docker push *|docker rm *|docker system prune *|gh pr merge *|gh repo delete *|`+
	`kubectl delete *|kubectl apply *|kubectl drain *|helm uninstall *|terraform apply *|terraform destroy *`, "|")

// leadingValued lists, for programs with subcommands, the options before the subcommand that take a value.
var leadingValued = map[string]string{
	"git":     "-C -c --git-dir --work-tree --namespace --config-env",
	"kubectl": "-n --namespace --context --kubeconfig --cluster -s --server",
	"docker":  "-H --host -c --context --config",
	"helm":    "-n --namespace --kube-context",
	"npm":     "--prefix -w --workspace",
}

// arguments returns those of the command, less the options before a subcommand and their values.
func (c command) arguments() []string {
	args := c.words[1:]
	valued, hasSubcommands := leadingValued[c.name()]
	for hasSubcommands && len(args) > 1 && isOption(args[0]) {
		if slices.Contains(strings.Fields(valued), args[0]) {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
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

var gitReaders = strings.Fields("blame cat-file describe diff grep log ls-files ls-tree merge-base rev-list rev-parse shortlog show show-ref status version")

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
	for _, arg := range c.words[1:] {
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
