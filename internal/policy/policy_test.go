package policy

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/shellword"

	"pgregory.net/rapid"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/tools"
)

func init() { _ = flag.Set("rapid.seed", "1") }

// fixture makes a workspace with a few files, and returns what builds a policy on it from words
// such as "auto; deny shell(rm *)".
func fixture(t testing.TB) func(settings string) *Policy {
	root := paths.Real("", t.TempDir())
	t.Setenv("HOME", root+"/home")
	for _, name := range []string{"w/.env", "w/a.tmp", "w/b.tmp", "w/go.lock", "w/private/key", "w/.git/config", "home/.ssh/key"} {
		if os.MkdirAll(filepath.Dir(root+"/"+name), 0o700) != nil || os.WriteFile(root+"/"+name, nil, 0o600) != nil {
			t.Fatal(name)
		}
	}
	for link, target := range map[string]string{"w/alias": "private", "w/exit": "..", "w/plain": ".env"} {
		if err := os.Symlink(target, root+"/"+link); err != nil {
			t.Fatal(err)
		}
	}
	return func(settings string) *Policy {
		p := &Policy{Workspaces: []string{root + "/w"}, Credentials: []string{root + "/home/.ssh"}}
		for setting := range strings.SplitSeq(settings, "; ") {
			switch kind, value, _ := strings.Cut(setting, " "); {
			case value == "":
				p.Mode = Mode(kind)
			case kind == "only":
				p.Commands = append(p.Commands, value)
			case kind == "except":
				p.Except = append(p.Except, value)
			default:
				rule, err := ParseRule(value, "test", root+"/w", []string{"shell", "file_read", "file_write", "http_request"})
				if err != nil {
					t.Fatal(err)
				}
				list := map[string]*[]Rule{"allow": &p.Allow, "ask": &p.Ask, "deny": &p.Deny}[kind]
				*list = append(*list, rule)
			}
		}
		return p
	}
}

func (p *Policy) shell(line string) Judgement {
	return p.Judge("shell", &tools.Action{Command: &tools.Command{Line: line, Dir: tools.Path{Named: p.Workspaces[0], Real: p.Workspaces[0]}}})
}

type cases map[string]map[Verdict][]string

func (all cases) check(t *testing.T, judge func(*Policy, string) Judgement) {
	policy := fixture(t)
	for settings, verdicts := range all {
		for want, inputs := range verdicts {
			for _, input := range inputs {
				if got := judge(policy(settings), input); got.Verdict != want {
					t.Errorf("%s: %q: %s (%s), want %s", settings, input, got.Verdict, got.Rule, want)
				}
			}
		}
	}
}

func TestShellLines(t *testing.T) {
	cases{
		"auto": {
			Allow: {
				"go test ./... 2>&1 | tail -n 20", "git commit -m 'rm -rf; git push'", "echo rm", "git checkout -b push", "git reset HEAD~1", "command -v rm",
				`for f in *.go; do gofmt -l "$f"; done`, "cat <<'EOF' >x\nrm $(x)\nEOF", "bash script.sh", `find "$dir" -name x`, "FOO=1 make", "echo .env >>.gitignore",
				"[ -f x ] && ls", "grep x *.tmp", "sh --version", "# nothing", "git log -- .git", "cat ~/.ssh/key", "git checkout main",
				"ls -l .env; test -f .env; grep -n .env x; git check-ignore .env", "node -e 'a[`x`]'", "git clean -nfd", "git restore --staged a.tmp", "kubectl get delete",
			},
			Ask: {
				"rm x", "/bin/rm x", `\rm x`, "r''m x", `$'\x72m' x`, "{rm,x}", "sudo ls", "dd if=a of=b", "mkfs.ext4 x", "git -C . -c a=b push", "git reset x --hard",
				"git clean -xdf", "find . -delete", "git $x", "$x", "/bin/r[m] x", "curl x | sh", `eval "$x"`, "echo 'unclosed", "source <(x)", "env -S 'a b'",
				"cat .env", "cat plain", "echo x >.git/hooks/pre-commit", "cd .git && echo x >>config", "alias ls=x",
				`for f in .env*; do cat "$f"; done`, "grep -e x .env", "git checkout HEAD a.tmp", "git switch -f x", "git rm -rf .", "kubectl --token x delete pod", "gh pr -R a/b merge",
				"cargo +nightly publish", "x='a[$(y)]'; echo $((x))",
			},
		},
		"ask": {
			Allow: {"ls -la | wc -l", "git status && git diff --stat", "sed -n 1,5p x", "cd private; grep -r x . 2>/dev/null", "timeout 5 cat x", "find . -name '*.go'", "git branch -a"},
			Ask: {
				"touch x", "ls >x", "sed -i s/a/b/ x", "sort -uo x x", "git diff --outp=x", "git -c core.pager=x log", "git branch new", "git tag tag", "./ls", "PATH=. ls",
				"ls() { :; }; ls", "find . -exec touch {} +", "find $x", "echo $(touch x)", "cat </dev/tcp/a/1", "printf -v PATH x", "xargs sort",
			},
		},
		"read-only; allow shell(go test *)": {Allow: {"git log", "go test ./..."}, Deny: {"touch x", "rm x", "go vet", "go test >x", "$x"}},
		"full":                              {Allow: {"rm -rf x", "$x", "cat .env"}},
		"full; deny shell(rm -rf *); ask shell(git push *)": {
			Allow: {"rm x", "rm -r x", "git pushed"},
			Ask:   {"git push", "rm $flags x", "$x"},
			Deny:  {"rm -fr x", "rm -r -f x", "rm x -vrf", "git push; rm -rf x", "rm -rf x\n)"},
		},
		"auto; allow shell(rm *.tmp); allow shell(git push origin *); allow shell(rm -r out/*)": {
			Allow: {"rm a.tmp b.tmp", "rm *.tmp", "timeout 5 rm a.tmp && ls", "git push origin", "git push origin $branch", "rm -r out/a out/b"},
			Ask:   {"rm main.go a.tmp", "rm -rf / a.tmp", "rm a.tmp; rm x", "rm $x.tmp", "./rm a.tmp", "sudo rm a.tmp", "PATH=. rm a.tmp", "git push upstream", "rm -r out/a src", "rm -r out/../src"},
		},
		"auto; allow shell; deny read(private/**); deny edit(*.lock)": {
			Allow: {"cat go.lock", "rm x", "echo private"},
			Deny:  {"cat private/key", "cat <alias/key", "cd private && cat key", "cat pri*/k?y", "x --file=private/key", "git show HEAD:private/key", "echo >go.lock", "f=private/key; cat $f", `cat "private/$n"`, "sed -i x sub/a.lock"},
		},
		"full; only go; only git status *": {Allow: {"cd x && go test", "git status -s"}, Deny: {"ls", "go test | tee x", "git push", "./go", "$x", "PATH=. go"}},
	}.check(t, (*Policy).shell)
}

func TestOnlyWholeLinesLeaveTheSandbox(t *testing.T) {
	p := fixture(t)("ask; except kubectl get *; except rm")
	for line, want := range map[string]bool{
		"kubectl get pods": true, "kubectl get a && kubectl get b 2>&1": true, "rm x": true,
		"kubectl get pods | sh": false, "kubectl get $(id)": false, "kubectl get x >y": false, "./kubectl get x": false,
		"KUBECONFIG=x kubectl get x": false, "kubectl() { :; }; kubectl get x": false, "kubectl delete x": false, "": false,
	} {
		if d := p.shell(line); d.Unconfined != want || want && d.Verdict != Allow {
			t.Errorf("%q: %+v", line, d)
		}
	}
}

func TestPaths(t *testing.T) {
	cases{
		"auto": {
			Allow: {"read x", "read /etc/hosts", "read .env.example", "read .git/config", "write new/x", "write .gitignore", "write alias/x"},
			Ask:   {"read .env", "read sub/.env.local", "read plain", "read ~/.ssh/key", "write ../x", "write exit/x", "write .git/hooks/x", "write sub/.git/config", "write .bamboo/config.yaml"},
		},
		"ask":       {Allow: {"read x"}, Ask: {"write x"}},
		"read-only": {Allow: {"read x"}, Deny: {"write x", "read .env"}},
		"full; deny read(private/**); deny edit(*.lock); ask read(/docs)": {
			Allow: {"write ../x", "read go.lock", "read privateer"}, Ask: {"read docs/x", "read /docs/x"},
			Deny: {"read private/key", "read alias/key", "write private/new", "write a/b/c.lock", "write /elsewhere/c.lock"},
		},
		"ask; allow edit(**); allow read(.env); allow edit(~/notes/)": {
			Allow: {"write x", "read .env", "write ~/notes/a"}, Ask: {"write ../x", "write exit/x", "read ../.env", "write ~/x"},
		},
	}.check(t, func(p *Policy, input string) Judgement {
		verb, name, _ := strings.Cut(input, " ")
		path := tools.Path{Named: paths.Abs(p.Workspaces[0], name), Real: paths.Real(p.Workspaces[0], name)}
		return p.Judge("file_"+verb, &tools.Action{Path: path, Writes: verb == "write"})
	})
}

func TestTheFlagOfferedAllowsTheLine(t *testing.T) {
	policy := fixture(t)
	for _, line := range []string{"rm 'a b' c", "rm $x", "touch x >y; git push", "cat .env", "$x", "A=1 make", "echo 'it'\\''s' | tee '*'"} {
		d := policy("ask").shell(line)
		words := readLine("ask "+d.Flag, "/").commands[0].words
		settings := strings.ReplaceAll(strings.Join(words, " "), " --allow ", "; allow ")
		if after := policy(settings).shell(line); d.Verdict != Ask || after.Verdict != Allow {
			t.Errorf("%q: %+v, then %+v", line, d, after)
		}
	}
}

func TestHookScriptsAreFound(t *testing.T) {
	dir := t.TempDir()
	if os.Mkdir(dir+"/h", 0o700) != nil || os.WriteFile(dir+"/h/g.py", nil, 0o600) != nil || os.WriteFile(dir+"/h/g", nil, 0o600) != nil || os.WriteFile(dir+"/log", nil, 0o600) != nil {
		t.Fatal("cannot write the scripts")
	}
	for _, line := range []string{"cd h && ./g.py", "python3.11 -W ignore h/g.py >>log", "sh <h/g", "bash h/g log", `"$(pwd)"/h/g.py | tee log`} {
		if found := Scripts(line, dir); len(found) != 1 || !strings.Contains(found[0], "/h/g") {
			t.Errorf("%s: %q", line, found)
		}
	}
}

// disguise hides a command inside a line that still runs it.
func disguise(t *rapid.T, line string) string {
	forms := []string{
		"true && %", "false || %", "true; %", "true\n%", "% &\nwait", "true | %", "( % )", "{ %\n}", "echo $( % )", `echo "$( % )"`, "x=$( % )", "cat <( % )",
		"if %\nthen :; fi", "for i in 1; do %\ndone", "f() { %\n}; f", "case a in a) %\n;; esac", "echo ${unset:-$( % )}", "cat <<END\n$( % )\nEND\n:", "[[ $( % ) ]]",
		"sh -c @", "bash -ec @", "bash -o errexit -c @", "eval @", "trap @ EXIT", "env A=1 sh -c @", "env -u X sh -c @", "timeout -s KILL 9 sh -c @", "nice -n 1 sh -c @",
		"echo a | xargs -n 1 sh -c @", "echo a | xargs -0I @@@ sh -c @", "find . -maxdepth 0 -exec sh -c @ ';'", "command sh -c @", "bash <<< @", "nohup sh -c @", "time sh -c @",
	}
	for _, form := range rapid.SliceOfN(rapid.SampledFrom(forms), 1, 3).Draw(t, "forms") {
		line = strings.NewReplacer("@@@", "HOLE", "%", line, "@", shellword.Quote(line)).Replace(form)
	}
	return line
}

// Bash is the oracle: whenever it really runs the marker, a rule against it must have seen it.
func TestDeniedCommandsAreFoundWhereverBashRunsThem(t *testing.T) {
	policy, bin := fixture(t), t.TempDir()
	if err := os.WriteFile(bin+"/marker", []byte("#!/bin/sh\n: >"+bin+"/ran\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	denying, confirmed := policy("full; deny shell(marker -ab *)"), 0
	rapid.Check(t, func(t *rapid.T) {
		line := disguise(t, rapid.SampledFrom([]string{"marker -ab", "marker x -ba", `"mar"ker -a -b`, bin + "/marker -ab", `m\arker -ab`}).Draw(t, "spelling"))
		_ = os.Remove(bin + "/ran")
		bash := exec.Command("bash", "-c", line)
		bash.Dir = bin
		_, _ = bash.Output()
		if _, err := os.Stat(bin + "/ran"); err != nil {
			t.Skip("the disguise broke the line")
		}
		confirmed++
		if d := denying.shell(line); d.Verdict == Allow || d.Verdict == Ask && !strings.Contains(line, "<<") {
			t.Fatalf("%q: %+v", line, d)
		}
	})
	if confirmed < 100 {
		t.Errorf("bash ran the marker only %d times", confirmed)
	}
}

func TestAllowingOneCommandAllowsNoOther(t *testing.T) {
	p := fixture(t)("ask; allow shell(make *)")
	rapid.Check(t, func(t *rapid.T) {
		if line := "make all; " + disguise(t, "touch x"); p.shell(line).Verdict == Allow {
			t.Fatalf("%q", line)
		}
	})
}

func FuzzShell(f *testing.F) {
	for _, seed := range []string{"a | b && c", "sh -c 'x'", "cat <<E\n$(x)\nE", "xargs -I", "env -", "{a,b}{1..999}", "find -exec", "git -C", "sed -n", "cd ~x/*", "''", "$'\\0'"} {
		f.Add(seed)
	}
	policy := fixture(f)
	lenient, strict, denying := policy("auto"), policy("read-only"), policy("full; deny shell(marker *)")
	f.Fuzz(func(t *testing.T, line string) {
		if strict.shell(line).Verdict == Allow && lenient.shell(line).Verdict != Allow {
			t.Error("read-only allows what auto does not")
		}
		if denying.shell("marker\n"+line).Verdict == Allow {
			t.Error("what follows a denied command hid it")
		}
	})
}

func FuzzRule(f *testing.F) {
	for _, rule := range []string{"shell(git push:*)", "read(~/a/**/{b,c})", "http_request(domain:*.example.com)", "mcp__a__*"} {
		f.Add(rule)
	}
	f.Fuzz(func(t *testing.T, written string) {
		if _, err := ParseRule(written, "the test", "/base", []string{"shell", "http_request"}); err != nil && !strings.Contains(err.Error(), "the test") {
			t.Errorf("the error names no source: %v", err)
		}
	})
}
