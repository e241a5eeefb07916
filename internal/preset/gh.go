package preset

import (
	"cmp"
	"os"
	"regexp"
	"slices"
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
		switches: "-h --help --version",
		valued:   "-R --repo --json -q --jq --template",
		refused: map[string]string{
			runsCode:       "--web --editor",
			sendsElsewhere: "--hostname",
			printsSecret:   "--show-token",
		},
	}
}

func ghReads() map[string]syntax {
	formatting := syntax{valued: "-t"}
	listing := formatting.plus(syntax{valued: "-L --limit -S --search --sort -O --order"})
	viewing := formatting.plus(syntax{switches: "-c --comments"})
	issues := listing.plus(syntax{
		switches: "-d --draft",
		valued:   "-s --state -a --assignee -A --author --app -l --label -m --milestone --mention -B --base -H --head",
	})
	searching := listing.plus(syntax{
		switches: "--archived --draft --merged",
		valued: "--owner --state --author --assignee --label --language --match --created --updated --closed " +
			"--extension --filename --topic --review-requested --involves --mentions --merged-at --author-date",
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
			switches: "--log --log-failed --exit-status -v --verbose",
			valued:   "-j --job -a --attempt",
		}),
		"run watch":     {switches: "--exit-status --compact", valued: "-i --interval"},
		"workflow list": listing.plus(syntax{switches: "-a --all"}),
		"workflow view": {switches: "-y --yaml", valued: "-r --ref"},
		"release list":  listing.plus(syntax{switches: "--exclude-drafts --exclude-pre-releases"}),
		"release view":  formatting,
		"repo list": listing.plus(syntax{
			switches: "--archived --no-archived --fork --source",
			valued:   "--visibility -l --language --topic",
		}),
		"repo view":      formatting.plus(syntax{valued: "-b --branch"}),
		"label list":     listing,
		"cache list":     listing,
		"ruleset list":   listing,
		"secret list":    formatting,
		"variable list":  formatting,
		"pr ls":          issues,
		"issue ls":       issues,
		"status":         {},
		"search code":    searching,
		"search commits": searching,
		"search issues":  searching,
		"search prs":     searching,
		"search repos":   searching,
		"auth status":    {switches: "-a --active"},
		"api": formatting.plus(syntax{
			switches: "-i --include --paginate --slurp --silent",
			valued:   "-X --method -H --header -f --raw-field -F --field --cache",
			refused:  map[string]string{printsSecret: "--verbose", touchesFiles: "--input"},
		}),
	}
}

func readGH(args []string) Reading {
	reads := ghReads()
	verb, onlyReads := subcommand(args, ghOptions(), reads)
	parsed := ghOptions().plus(reads[verb]).parse(args)
	reading := &parsed.reading
	reading.OnlyReads = onlyReads || slices.Equal(args, []string{"--version"})

	if verb == "api" {
		vetAPICall(parsed)
	}
	for _, filter := range parsed.given("-q --jq") {
		if readsEnvironment(filter.value) {
			reading.object(filter.index, "env in a jq filter", printsSecret)
		}
	}
	for _, repository := range parsed.given("-R --repo") {
		if !isRepositoryName(repository.value) {
			reading.object(repository.index, "a repository that is not OWNER/REPO", sendsElsewhere)
		}
	}
	for i, operand := range parsed.operands {
		vetGHOperand(reading, verb, i, operand)
	}
	if shown := parsed.given("-t"); verb == "auth status" && len(shown) > 0 {
		reading.object(shown[0].index, "-t", printsSecret)
	}
	return *reading
}

// vetAPICall knows that a field makes a call a POST, unless another method is named.
func vetAPICall(parsed *arguments) {
	reading := &parsed.reading
	methods := parsed.given("-X --method")
	writes := func(method argument) bool { return !strings.EqualFold(method.value, "GET") }
	posts := len(methods) == 0 && len(parsed.given("-f --raw-field -F --field")) > 0
	if posts || slices.ContainsFunc(methods, writes) {
		reading.OnlyReads = false
	}

	for _, field := range parsed.given("-F --field") {
		if strings.Contains(field.value, "=@") {
			reading.object(field.index, "a field with @", touchesFiles)
		}
	}
	for _, header := range parsed.given("-H --header") {
		if name, _, _ := strings.Cut(strings.ToLower(header.value), ":"); !among("accept x-github-api-version", name) {
			reading.object(header.index, "the header "+name, sendsElsewhere)
		}
	}
}

// readsEnvironment passes over a field, a key and a string that are named env.
func readsEnvironment(filter string) bool {
	withoutKeys := regexp.MustCompile(`[{,]\s*env\s*:\s*\.`).ReplaceAllString(filter, "")
	return regexp.MustCompile(`(^|[^.\w"]|\.\.)(env|ENV)\b`).MatchString(withoutKeys)
}

func vetGHOperand(reading *Reading, verb string, position int, operand argument) {
	isGitHub := strings.HasPrefix(operand.value, "https://github.com/") ||
		strings.HasPrefix(operand.value, "https://api.github.com/")
	switch {
	case verb == "auth" && among("token git-credential", operand.value):
		reading.object(operand.index, "auth "+operand.value, printsSecret)
	case strings.Contains(operand.value, "://") && !isGitHub:
		reading.object(operand.index, "a URL", sendsElsewhere)
	case verb == "repo view" && position > 1 && !isRepositoryName(operand.value):
		reading.object(operand.index, "a repository that is not OWNER/REPO", sendsElsewhere)
	}
}

// isRepositoryName is false of any name that has another host in it than GitHub's own.
func isRepositoryName(name string) bool {
	return regexp.MustCompile(`^((https://)?github\.com/)?[\w-]+(/[\w.-]+)?$`).MatchString(name)
}
