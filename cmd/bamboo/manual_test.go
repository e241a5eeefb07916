//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// eachPage runs a test for each page of the manual.
func eachPage(t *testing.T, test func(t *testing.T, path, content string)) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, path := range append(pages, "../../README.md", "../../CONTRIBUTING.md") {
		content, err := os.ReadFile(path)
		must(t, err)
		t.Run(filepath.Base(path), func(t *testing.T) { test(t, path, string(content)) })
	}
}

// beyondReach matches what in an example needs a terminal, a download, a server or jq.
var beyondReach = regexp.MustCompile(`(?m)^(make |go install |jq |temporal |bamboo worker |bamboo +#|.* npx |.* --engine temporal ).*| \| jq .*`)

// newProject is a rig in a small repository that has the files which examples name.
func newProject(t *testing.T) *rig {
	r := newRig(t)
	r.env = append(r.env, "HOOK_URL=https://example.com/hook", "HOOK_TOKEN=token", "NOTIFY_URL=https://example.com/notify")
	r.serve(func(req *modeltest.Request) (modeltest.Turn, error) {
		if strings.Contains(req.String(), `"severity"`) {
			return modeltest.Turn{Text: `{"severity": "high"}`}, nil
		}
		return modeltest.Turn{Text: `{"kind": "bug", "urgent": true}`}, nil
	})
	for _, dir := range []string{"configs", "docs", "examples"} {
		must(t, os.CopyFS(filepath.Join(r.dir, dir), os.DirFS("../../"+dir)))
	}
	r.bash(`rm configs/*.go; echo 'module example' >go.mod; echo 'package main; func main() {}' >main.go
		git init -q; git add .; git commit -qm first
		echo '{"id": "a", "prompt": "hello"}' >rows.jsonl; git add .; git commit -qm second`)
	return r
}

func (r *rig) bash(script string) {
	r.t.Helper()
	cmd := exec.CommandContext(r.t.Context(), "bash", "-exo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = r.dir, r.env
	if out, err := cmd.CombinedOutput(); err != nil {
		r.t.Errorf("%v:\n%s", err, out)
	}
}

func TestTheManualsExamplesWork(t *testing.T) {
	eachPage(t, func(t *testing.T, _, content string) {
		t.Parallel()
		r := newProject(t)
		for _, block := range regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```").FindAllStringSubmatch(content, -1) {
			switch language, code := block[1], block[2]; language {
			case "sh":
				r.bash(beyondReach.ReplaceAllString(code, ""))
			case "yaml":
				kind := "profile"
				if strings.Contains(code, "\nsteps:") {
					kind = "flow"
				}
				must(t, os.WriteFile(filepath.Join(r.dir, "example.yaml"), []byte(code), 0o600))
				r.expect(0, kind, "check", "example.yaml")
			}
		}
	})
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	eachPage(t, func(t *testing.T, path, content string) {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([\w-]+))?\)`).FindAllStringSubmatch(content, -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			page, err := os.ReadFile(target)
			heading := regexp.MustCompile(`(?im)^#+ ` + strings.ReplaceAll(link[2], "-", "[ -]") + "$")
			if err != nil || link[2] != "" && !heading.Match(page) {
				t.Errorf("%s leads nowhere", link[0])
			}
		}
	})
}
