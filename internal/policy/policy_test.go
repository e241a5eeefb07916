package policy

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/tools"
)

func init() {
	_ = flag.Set("rapid.seed", "1")
}

// fixture is a workspace with a few files and links, and a home folder beside it.
type fixture struct {
	t         testing.TB
	workspace string
	home      string
}

func newFixture(t testing.TB) fixture {
	t.Helper()
	root := paths.Real("", t.TempDir())
	f := fixture{t: t, workspace: root + "/w", home: root + "/home"}
	t.Setenv("HOME", f.home)

	createFiles(t, f.workspace, ".env", "a.tmp", "b.tmp", "go.lock", "private/key", ".git/config")
	createFiles(t, f.home, ".ssh/key")
	for link, target := range map[string]string{"alias": "private", "exit": "..", "plain": ".env"} {
		if err := os.Symlink(target, filepath.Join(f.workspace, link)); err != nil {
			t.Fatal(err)
		}
	}
	return f
}

// createFiles creates empty files below dir, and the folders that they need.
func createFiles(t testing.TB, dir string, names ...string) {
	t.Helper()
	for _, name := range names {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// policy builds a policy from settings such as "auto; deny shell(rm *)". A lone word is the mode.
func (f fixture) policy(settings string) *Policy {
	f.t.Helper()
	p := &Policy{
		Workspaces:  []string{f.workspace},
		Credentials: []string{f.home + "/.ssh"},
	}
	for setting := range strings.SplitSeq(settings, "; ") {
		kind, value, hasValue := strings.Cut(setting, " ")
		if !hasValue {
			p.Mode = Mode(setting)
			continue
		}
		switch kind {
		case "allow":
			p.Allow = append(p.Allow, f.rule(value))
		case "ask":
			p.Ask = append(p.Ask, f.rule(value))
		case "deny":
			p.Deny = append(p.Deny, f.rule(value))
		case "only":
			p.Commands = append(p.Commands, value)
		case "except":
			p.Except = append(p.Except, value)
		default:
			f.t.Fatalf("unknown setting %q", setting)
		}
	}
	return p
}

func (f fixture) rule(written string) Rule {
	f.t.Helper()
	rule, err := ParseRule(written, "test", f.workspace, []string{"shell", "file_read", "file_write", "http_request"})
	if err != nil {
		f.t.Fatal(err)
	}
	return rule
}

// judgeLine judges a command line that runs in the workspace.
func judgeLine(p *Policy, line string) Judgement {
	dir := tools.Path{Named: p.Workspaces[0], Real: p.Workspaces[0]}
	return p.Judge("shell", &tools.Action{Command: &tools.Command{Line: line, Dir: dir}})
}

// judgeAccess judges "read PATH" or "write PATH" as a call of a file tool.
func judgeAccess(p *Policy, access string) Judgement {
	verb, name, _ := strings.Cut(access, " ")
	path := tools.Path{
		Named: paths.Abs(p.Workspaces[0], name),
		Real:  paths.Real(p.Workspaces[0], name),
	}
	return p.Judge("file_"+verb, &tools.Action{Path: path, Writes: verb == "write"})
}

// verdictCase lists inputs by the verdict that they must get under some settings.
type verdictCase struct {
	settings string
	allow    []string
	ask      []string
	deny     []string
}

func checkVerdicts(t *testing.T, cases []verdictCase, judge func(*Policy, string) Judgement) {
	t.Helper()
	f := newFixture(t)
	for _, c := range cases {
		p := f.policy(c.settings)
		for want, inputs := range map[Verdict][]string{Allow: c.allow, Ask: c.ask, Deny: c.deny} {
			for _, input := range inputs {
				if got := judge(p, input); got.Verdict != want {
					t.Errorf("%s: %q: got %s (%s), want %s", c.settings, input, got.Verdict, got.Rule, want)
				}
			}
		}
	}
}

func TestPaths(t *testing.T) {
	cases := []verdictCase{
		{
			settings: "auto",
			allow: []string{
				"read x",
				"read /etc/hosts",
				"read .env.example",
				"read .git/config",
				"write new/x",
				"write .gitignore",
				"write alias/x",
			},
			ask: []string{
				"read .env",
				"read sub/.env.local",
				"read plain",
				"read ~/.ssh/key",
				"write ../x",
				"write exit/x",
				"write .git/hooks/x",
				"write sub/.git/config",
				"write .bamboo/config.yaml",
			},
		},
		{
			settings: "ask",
			allow:    []string{"read x"},
			ask:      []string{"write x"},
		},
		{
			settings: "read-only",
			allow:    []string{"read x"},
			deny:     []string{"write x", "read .env"},
		},
		{
			settings: "full; deny read(private/**); deny edit(*.lock); ask read(/docs)",
			allow:    []string{"write ../x", "read go.lock", "read privateer"},
			ask:      []string{"read docs/x", "read /docs/x"},
			deny: []string{
				"read private/key",
				"read alias/key",
				"write private/new",
				"write a/b/c.lock",
				"write /elsewhere/c.lock",
			},
		},
		{
			settings: "ask; allow edit(**); allow read(.env); allow edit(~/notes/)",
			allow:    []string{"write x", "read .env", "write ~/notes/a"},
			ask:      []string{"write ../x", "write exit/x", "read ../.env", "write ~/x"},
		},
	}
	checkVerdicts(t, cases, judgeAccess)
}

func TestHookScriptsAreFound(t *testing.T) {
	dir := t.TempDir()
	createFiles(t, dir, "h/g.py", "h/g", "log")

	for line, want := range map[string]string{
		"cd h && ./g.py":                    "h/g.py",
		"python3.11 -W ignore h/g.py >>log": "h/g.py",
		"sh <h/g":                           "h/g",
		"bash h/g log":                      "h/g",
		`"$(pwd)"/h/g.py | tee log`:         "h/g.py",
	} {
		found := Scripts(line, dir)
		if len(found) != 1 || !strings.HasSuffix(found[0], "/"+want) {
			t.Errorf("%s: found %q, want only %s", line, found, want)
		}
	}
}

func FuzzRule(f *testing.F) {
	f.Add("shell(git push:*)")
	f.Add("read(~/a/**/{b,c})")
	f.Add("http_request(domain:*.example.com)")
	f.Add("mcp__a__*")

	f.Fuzz(func(t *testing.T, written string) {
		_, err := ParseRule(written, "the test", "/base", []string{"shell", "http_request"})
		if err != nil && !strings.Contains(err.Error(), "the test") {
			t.Errorf("the error names no source: %v", err)
		}
	})
}
