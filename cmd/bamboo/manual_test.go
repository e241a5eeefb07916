//go:build unix

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// eachPage runs a test for each page of the manual.
func eachPage(t *testing.T, test func(t *testing.T, path, content string)) {
	pages, err := filepath.Glob("../../docs/*.md")
	must(t, err)
	pages = append(pages, "../../README.md", "../../CONTRIBUTING.md")

	for _, path := range pages {
		content, err := os.ReadFile(path)
		must(t, err)
		t.Run(filepath.Base(path), func(t *testing.T) { test(t, path, string(content)) })
	}
}

// newProject is a rig in a small repository that has the files which examples name.
func newProject(t *testing.T) *rig {
	r := newRig(t)
	r.env = append(r.env,
		"HOOK_URL=https://example.com/hook",
		"HOOK_TOKEN=token",
		"ISSUES_SECRET=secret",
		"NOTIFY_URL=https://example.com/notify")

	// These answers fit the two output schemas that examples use, and a judge's.
	r.serve(func(request *modeltest.Request) (modeltest.Turn, error) {
		if isFromJudge(request) {
			return goalMet, nil
		}
		if strings.Contains(request.String(), `"severity"`) {
			return modeltest.Turn{Text: `{"severity": "high"}`}, nil
		}
		return modeltest.Turn{Text: `{"kind": "bug", "urgent": true}`}, nil
	})

	for _, dir := range []string{"configs", "docs", "examples"} {
		must(t, os.CopyFS(filepath.Join(r.dir, dir), os.DirFS("../../"+dir)))
	}
	r.write("go.mod", "module example\n")
	r.write("main.go", "package main; func main() {}\n")
	r.bash("rm configs/*.go; git init -q; git add .; git commit -qm first")
	r.write("rows.jsonl", `{"id": "a", "prompt": "hello"}`+"\n")
	r.bash("git add .; git commit -qm second")
	return r
}

func (r *rig) bash(script string) {
	r.t.Helper()
	if out, err := r.program("bash", "-exo", "pipefail", "-c", script).CombinedOutput(); err != nil {
		r.t.Errorf("%v:\n%s", err, out)
	}
}

func TestTheManualsExamplesWork(t *testing.T) {
	codeBlock := regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```")

	// This matches what in an example needs a terminal, a download, a server or jq.
	const linesToSkip = `^(make |go install |.*bamboo log(in|out)|jq |` +
		`temporal |bamboo worker |bamboo +#|.* npx |.* --engine temporal ).*`
	unrunnable := regexp.MustCompile(`(?m)` + linesToSkip + `| \| jq .*`)

	eachPage(t, func(t *testing.T, _, content string) {
		t.Parallel()
		r := newProject(t)
		for _, block := range codeBlock.FindAllStringSubmatch(content, -1) {
			language, code := block[1], block[2]
			switch language {
			case "sh":
				r.bash(unrunnable.ReplaceAllString(code, ""))
			case "yaml":
				r.checkYAML(code)
			}
		}
	})
}

// checkYAML has bamboo check a file of jobs, a flow or a profile. A GitHub workflow must be the one that actionlint
// and test/action check.
func (r *rig) checkYAML(code string) {
	r.t.Helper()
	if strings.Contains(code, "runs-on:") {
		workflow, err := os.ReadFile("../../examples/ci/ask.yml")
		must(r.t, err)
		includes(r.t, string(workflow), code)
		return
	}
	if regexp.MustCompile(`(?m)^(jobs|notify|daily_cost_usd):`).MatchString(code) {
		r.checkJobs(code)
		return
	}
	kind := "profile"
	if strings.Contains(code, "\nsteps:") {
		kind = "flow"
	}
	r.write("example.yaml", code)
	r.expect(0, kind, "check", "example.yaml")
}

// checkJobs gives an example what it names and does not show.
func (r *rig) checkJobs(code string) {
	r.t.Helper()
	if !strings.Contains(code, "jobs:") {
		code += "\njobs: {one: {every: 1h, prompt: Go}}"
	}
	r.env = append(r.env, "HOOK_TOKEN=secret", "PAGER_TOKEN=secret", "CHAT_URL=https://chat.example.com/in")
	r.write("nightly.yaml", "{inputs: {env: {}}, steps: [{id: work, prompt: Go}]}")
	r.write("example.yaml", code)
	r.expect(0, "serve", "--check", "example.yaml")
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	localLink := regexp.MustCompile(`\]\(([^):#]*)(?:#([\w-]+))?\)`)

	eachPage(t, func(t *testing.T, path, content string) {
		for _, link := range localLink.FindAllStringSubmatch(content, -1) {
			file, anchor := link[1], link[2]
			target := path
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
			}

			page, err := os.ReadFile(target)
			if err != nil {
				t.Errorf("%s leads nowhere: %v", link[0], err)
				continue
			}
			heading := regexp.MustCompile(`(?im)^#+ ` + strings.ReplaceAll(anchor, "-", "[ -]") + "$")
			if anchor != "" && !heading.Match(page) {
				t.Errorf("%s leads to no heading", link[0])
			}
		}
	})
}
