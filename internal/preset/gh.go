package preset

import (
	"cmp"
	"os"
	"regexp"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
)

func gh() *Preset {
	return &Preset{
		Reads: "list, view and status of pr, issue, run, workflow, release and repo, pr checks and diff, search, " +
			"and api with GET; name the repository with -R OWNER/REPO",
		Paths:   []string{cmp.Or(os.Getenv("GH_CONFIG_DIR"), paths.XDG("XDG_CONFIG_HOME", ".config")+"/gh")},
		Secrets: []string{"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"},
		Prefix:  "GH_",
		read:    readGH,
	}
}

func ghOptions() syntax {
	return syntax{
		switches: "--help",
		valued:   "-R --repo --json -q --jq --template",
		refused: map[string]string{
			runsCode:       "--web --editor",
			sendsElsewhere: "--hostname",
			printsSecret:   "--show-token --verbose",
		},
	}
}

func ghReads() map[string]syntax {
	formatting := syntax{valued: "-t"}
	listing := formatting.plus(syntax{valued: "-L --limit -S --search --sort --order"})
	viewing := formatting.plus(syntax{switches: "-c --comments"})
	issues := listing.plus(syntax{
		switches: "-d --draft",
		valued:   "-s --state -a --assignee -A --author --app -l --label -m --milestone --mention -B --base -H --head",
	})
	searching := listing.plus(syntax{
		switches: "--archived --draft --merged",
		valued: "--owner --state --author --assignee --label --language --match --created --updated --closed " +
			"--extension --filename --topic --review-requested",
	})
	return map[string]syntax{
		"pr list":      issues,
		"pr view":      viewing,
		"pr status":    viewing,
		"pr checks":    formatting.plus(syntax{switches: "--required --watch --fail-fast", valued: "-i --interval"}),
		"pr diff":      {switches: "--name-only --patch", valued: "--color"},
		"issue list":   issues,
		"issue view":   viewing,
		"issue status": viewing,
		"run list": listing.plus(syntax{
			switches: "-a --all",
			valued:   "-b --branch -c --commit -e --event -s --status -u --user -w --workflow --created",
		}),
		"run view": formatting.plus(syntax{
			switches: "--log --log-failed --exit-status -v",
			valued:   "-j --job -a --attempt",
		}),
		"run watch":      {switches: "--exit-status --compact", valued: "-i --interval"},
		"workflow list":  listing.plus(syntax{switches: "-a --all"}),
		"workflow view":  {switches: "-y --yaml", valued: "-r --ref"},
		"release list":   listing.plus(syntax{switches: "--exclude-drafts --exclude-pre-releases"}),
		"release view":   formatting,
		"repo list":      listing.plus(syntax{switches: "--archived --no-archived --fork --source", valued: "--visibility"}),
		"repo view":      formatting.plus(syntax{valued: "-b --branch"}),
		"label list":     listing,
		"search code":    searching,
		"search commits": searching,
		"search issues":  searching,
		"search prs":     searching,
		"search repos":   searching,
		"auth status":    {switches: "-a --active"},
		"api":            formatting.plus(syntax{switches: "-i --include --paginate --slurp --silent", valued: "-X --method"}),
	}
}

func readGH(args []string) Reading {
	reads := ghReads()
	verb, onlyReads := subcommand(args, ghOptions(), reads)
	parsed := ghOptions().plus(reads[verb]).parse(args)
	reading := &parsed.reading
	reading.OnlyReads = onlyReads

	for _, method := range parsed.given("-X --method") {
		reading.OnlyReads = reading.OnlyReads && strings.EqualFold(method.value, "GET")
	}
	for _, filter := range parsed.given("-q --jq") {
		if regexp.MustCompile(`(^|[^.\w"])(env|ENV)\b`).MatchString(filter.value) {
			reading.object(filter.index, "env in a jq filter", printsSecret)
		}
	}
	for _, repository := range parsed.given("-R --repo") {
		if !isRepositoryName(repository.value) {
			reading.object(repository.index, "a repository that is not OWNER/REPO", sendsElsewhere)
		}
	}
	for i, operand := range parsed.operands {
		switch {
		case verb == "auth" && operand.value == "token", verb == "auth" && operand.value == "git-credential":
			reading.object(operand.index, "auth "+operand.value, printsSecret)
		case strings.Contains(operand.value, "://") && !strings.HasPrefix(operand.value, "https://github.com/"):
			reading.object(operand.index, "a URL", sendsElsewhere)
		case verb == "repo view" && i > 1 && !isRepositoryName(strings.TrimPrefix(operand.value, "https://github.com/")):
			reading.object(operand.index, "a repository that is not OWNER/REPO", sendsElsewhere)
		}
	}
	if shown := parsed.given("-t"); verb == "auth status" && len(shown) > 0 {
		reading.object(shown[0].index, "-t", printsSecret)
	}
	return *reading
}

// isRepositoryName is false of HOST/OWNER/REPO, and of an address in any form.
func isRepositoryName(name string) bool {
	return regexp.MustCompile(`^[\w-]+(/[\w.-]+)?$`).MatchString(name)
}
