package policy

import (
	"cmp"
	"os"
	"slices"
	"strings"
)

// riskyCommands need approval even inside the sandbox. The first that matches is given as the reason.
var riskyCommands = []string{
	// These destroy files. They, and the like among git's, run unasked if nothing would be lost.
	"rm *",
	"shred *",
	"unlink *",
	"find -delete *",

	// These act on the machine as a whole.
	"sudo *",
	"doas *",
	"su *",
	"pkexec *",
	"dd *",
	"mkfs*",
	"mkswap *",
	"fdisk *",
	"sfdisk *",
	"parted *",
	"wipefs *",
	"mount *",
	"umount *",
	"shutdown *",
	"reboot *",
	"halt *",
	"poweroff *",
	"killall *",
	"pkill *",
	"crontab *",
	"iptables *",
	"nft *",
	"chown -R *",
	"chmod -R *",
	"systemctl stop *",
	"systemctl restart *",
	"systemctl disable *",
	"systemctl mask *",
	"systemctl kill *",
	"systemctl reboot *",
	"systemctl poweroff *",

	// These publish or destroy work in a repository.
	"git push *",
	"git reset --hard *",
	"git clean -f *",
	"git clean --force *",
	"git restore *",
	"git checkout -- *",
	"git checkout . *",
	"git checkout -f *",
	"git checkout --force *",
	"git switch -f *",
	"git switch --force *",
	"git switch --discard-changes *",
	"git rm -f *",
	"git rm --force *",
	"git branch -d -f *",
	"git branch --delete --force *",
	"git branch -D *",
	"git stash drop *",
	"git stash clear *",
	"git filter-branch *",
	"git reflog expire *",
	"git update-ref -d *",

	// These act on other machines and on services. There are more in clients.go.
	"npm publish *",
	"cargo publish *",
	"twine upload *",
	"docker push *",
	"docker rm *",
	"docker container rm *",
	"docker system prune *",
	"docker volume rm *",
	"docker volume prune *",
	"gh pr merge *",
	"gh repo delete *",
	"kubectl delete *",
	"kubectl apply *",
	"kubectl drain *",
	"kubectl scale *",
	"kubectl patch *",
	"kubectl replace *",
	"kubectl edit *",
	"kubectl set *",
	"kubectl cordon *",
	"kubectl taint *",
	"kubectl rollout restart *",
	"kubectl rollout undo *",
	"helm uninstall *",
	"helm delete *",
	"helm upgrade *",
	"helm rollback *",
	"terraform apply *",
	"terraform destroy *",
	"terraform state rm *",
	"tofu apply *",
	"tofu destroy *",
	"pulumi up *",
	"pulumi destroy *",
	"dropdb *",
	"dropuser *",
	"pg_restore --clean *",
	"bq rm *",
}

// risk returns the entry of the risky list that a command of the line matches, or "" if there is none.
func (l *line) risk(c command) string {
	if l.isSuperseded(c) {
		return ""
	}
	if c.isGit("checkout") && l.gitOverwritesFile(c.arguments()) {
		return "git checkout FILE"
	}
	return cmp.Or(c.listedRisk(), l.clientRisk(c))
}

// listedRisk is [line.risk] as far as the words alone can tell.
func (c command) listedRisk() string {
	name := c.name()
	if c.onlyRehearses() {
		return ""
	}
	if args := c.arguments(); name == "git" && len(args) > 1 && gitLeavesFilesAlone(args) {
		return ""
	}

	for _, pattern := range riskyCommands {
		if pattern[0] != name[0] {
			continue // The first letter rules out most of the list cheaply.
		}
		if c.resembles(strings.Fields(pattern)) >= ifOperands {
			return strings.TrimRight(pattern, " *")
		}
	}
	return ""
}

// gitLeavesFilesAlone reports whether args are a safe form of a subcommand that is on the list.
func gitLeavesFilesAlone(args []string) bool {
	switch args[0] {
	case "clean":
		return hasOption(args, "-n")
	case "restore":
		return hasOption(args, "--staged") && !mayUse(args, "-W", "--worktree")
	default:
		return false
	}
}

// gitOverwritesFile reports whether args check out a file, which only the disk can tell from a branch.
func (l *line) gitOverwritesFile(args []string) bool {
	if mayUse(args, "-b", "-B") {
		return false
	}
	return slices.ContainsFunc(operands(args[1:]), l.exists)
}

// exists reports whether a word names a file from any folder that the line may be in.
func (l *line) exists(word string) bool {
	for _, path := range l.resolve(word) {
		if _, err := os.Lstat(path.Named); err == nil {
			return true
		}
	}
	return false
}
