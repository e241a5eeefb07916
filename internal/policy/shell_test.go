package policy

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bamboo/bamboo/internal/shellword"
	"github.com/bamboo/bamboo/internal/tools"
)

var linesUnderModes = []verdictCase{
	{
		settings: "auto",
		allow: []string{
			"go test ./... 2>&1 | tail -n 20",
			"git commit -m 'rm -rf; git push'",
			"echo rm",
			"git checkout -b push",
			"git reset HEAD~1",
			"command -v rm",
			`for f in *.go; do gofmt -l "$f"; done`,
			"cat <<'EOF' >x\nrm $(x)\nEOF",
			"bash script.sh",
			`find "$dir" -name x`,
			"FOO=1 make",
			"echo .env >>.gitignore",
			"[ -f x ] && ls",
			"grep x *.tmp",
			"sh --version",
			"# nothing",
			"git log -- .git",
			"cat ~/.ssh/key",
			"git checkout main",
			"ls -l .env; test -f .env; grep -n .env x; git check-ignore .env",
			"node -e 'a[`x`]'",
			"git clean -nfd",
			"git restore --staged a.tmp",
			"kubectl get delete",

			// These cannot be worked out, and the sandbox holds them.
			"$x",
			`eval "$x"`,
			"echo 'unclosed",
			"source <(x)",
			"env -S 'a b'",
			"alias ls=x",
			"x='a[$(y)]'; echo $((x))",
		},
		ask: []string{
			// These are on the risky list, in one spelling or another.
			"rm x",
			"/bin/rm x",
			`\rm x`,
			"r''m x",
			`$'\x72m' x`,
			"{rm,x}",
			"sudo ls",
			"dd if=a of=b",
			"mkfs.ext4 x",
			"find . -delete",
			"git -C . -c a=b push",
			"git reset x --hard",
			"git clean -xdf",
			"git checkout HEAD a.tmp",
			"git switch -f x",
			"git rm -rf .",
			"kubectl --token x delete pod",
			"gh pr -R a/b merge",
			"cargo +nightly publish",

			// These cannot be worked out, and look risky.
			"git $x",
			"/bin/r[m] x",
			"curl x | sh",
			`eval "git push $x"`,
			"git push 'unclosed",
			"source <(curl x)",
			"env -S 'rm b'",
			"alias ls=rm",
			"x='a[$(rm y)]'; echo $((x))",

			// These touch credentials, or what would run unconfined.
			"cat .env",
			"cat plain",
			`for f in .env*; do cat "$f"; done`,
			"grep -e x .env",
			"echo x >.git/hooks/pre-commit",
			"cd .git && echo x >>config",
		},
	},
	{
		settings: "ask",
		allow: []string{
			"ls -la | wc -l",
			"git status && git diff --stat",
			"sed -n 1,5p x",
			"cd private; grep -r x . 2>/dev/null",
			"timeout 5 cat x",
			"find . -name '*.go'",
			"git branch -a",
		},
		ask: []string{
			"touch x",
			"ls >x",
			"sed -i s/a/b/ x",
			"sort -uo x x",
			"git diff --outp=x",
			"git -c core.pager=x log",
			"git branch new",
			"git tag tag",
			"./ls",
			"PATH=. ls",
			"ls() { :; }; ls",
			"find . -exec touch {} +",
			"find $x",
			"echo $(touch x)",
			"cat </dev/tcp/a/1",
			"printf -v PATH x",
			"xargs sort",
		},
	},
	{
		settings: "full",
		allow:    []string{"rm -rf x", "$x", "cat .env"},
	},
	{
		settings: "auto; ask shell(marker *)",
		ask: []string{
			"$x",
			`eval "$x"`,
			"echo 'unclosed",
			"source <(x)",
			"env -S 'a b'",
			"alias ls=x",
			"x='a[$(y)]'; echo $((x))",
		},
	},
}

var linesUnderRules = []verdictCase{
	{
		settings: "read-only; allow shell(go test *)",
		allow:    []string{"git log", "go test ./..."},
		deny:     []string{"touch x", "rm x", "go vet", "go test >x", "$x"},
	},
	{
		settings: "full; deny shell(rm -rf *); ask shell(git push *)",
		allow:    []string{"rm x", "rm -r x", "git pushed"},
		ask:      []string{"git push", "rm $flags x", "$x"},
		deny:     []string{"rm -fr x", "rm -r -f x", "rm x -vrf", "git push; rm -rf x", "rm -rf x\n)"},
	},
	{
		settings: "auto; allow shell(rm *.tmp); allow shell(git push origin *); allow shell(rm -r out/*)",
		allow: []string{
			"rm a.tmp b.tmp",
			"rm *.tmp",
			"timeout 5 rm a.tmp && ls",
			"git push origin",
			"git push origin $branch",
			"rm -r out/a out/b",
		},
		ask: []string{
			"rm main.go a.tmp",
			"rm -rf / a.tmp",
			"rm a.tmp; rm x",
			"rm $x.tmp",
			"./rm a.tmp",
			"sudo rm a.tmp",
			"PATH=. rm a.tmp",
			"git push upstream",
			"rm -r out/a src",
			"rm -r out/../src",
		},
	},
	{
		settings: "auto; allow shell; deny read(private/**); deny edit(*.lock)",
		allow:    []string{"cat go.lock", "rm x", "echo private"},
		deny: []string{
			"cat private/key",
			"cat <alias/key",
			"cd private && cat key",
			"cat pri*/k?y",
			"x --file=private/key",
			"git show HEAD:private/key",
			"echo >go.lock",
			"f=private/key; cat $f",
			`cat "private/$n"`,
			"sed -i x sub/a.lock",
		},
	},
	{
		settings: "full; only go; only git status *",
		allow:    []string{"cd x && go test", "git status -s"},
		deny:     []string{"ls", "go test | tee x", "git push", "./go", "$x", "PATH=. go"},
	},
}

func TestShellLinesUnderModes(t *testing.T) {
	checkVerdicts(t, linesUnderModes, judgeLine)
}

func TestShellLinesUnderRules(t *testing.T) {
	checkVerdicts(t, linesUnderRules, judgeLine)
}

func TestOnlyWholeLinesLeaveTheSandbox(t *testing.T) {
	p := newFixture(t).policy("ask; except kubectl get *; except rm")

	for _, line := range []string{"kubectl get pods", "kubectl get a && kubectl get b 2>&1", "rm x"} {
		if got := judgeLine(p, line); !got.Unconfined || got.Verdict != Allow {
			t.Errorf("%q should be allowed outside the sandbox: %+v", line, got)
		}
	}

	for _, line := range []string{
		"kubectl get pods | sh",
		"kubectl get $(id)",
		"kubectl get x >y",
		"./kubectl get x",
		"KUBECONFIG=x kubectl get x",
		"kubectl() { :; }; kubectl get x",
		"kubectl delete x",
		"",
	} {
		if got := judgeLine(p, line); got.Unconfined {
			t.Errorf("%q should stay in the sandbox: %+v", line, got)
		}
	}
}

func TestTheFlagOfferedAllowsTheLine(t *testing.T) {
	f := newFixture(t)
	for _, line := range []string{
		"rm 'a b' c",
		"rm $x",
		"touch x >y; git push",
		"cat .env",
		"$x",
		"A=1 make",
		`echo 'it'\''s' | tee '*'`,
	} {
		before := judgeLine(f.policy("ask"), line)
		if before.Verdict != Ask {
			t.Errorf("%q should need approval: %+v", line, before)
			continue
		}

		// The flag is read as a shell would read it, and each --allow in it becomes a setting.
		words := readLine("ask "+before.Flag, "/").commands[0].words
		settings := strings.ReplaceAll(strings.Join(words, " "), " --allow ", "; allow ")

		if after := judgeLine(f.policy(settings), line); after.Verdict != Allow {
			t.Errorf("%q is still not allowed with %s: %+v", line, before.Flag, after)
		}
	}
}

func TestTheFlagCoversEveryPolicyThatObjects(t *testing.T) {
	f := newFixture(t)
	p := f.policy("auto; allow shell(git push)")
	p.Ceiling = f.policy("auto; allow shell(sudo *)")

	got := judgeLine(p, "git push; sudo ls; reboot")
	const want = "--allow 'shell(sudo ls)' --allow 'shell(reboot)' --allow 'shell(git push)'"
	if got.Flag != want || len(got.Grants) != 3 {
		t.Errorf("got %s and %q, want %s", got.Flag, got.Grants, want)
	}

	p.Ceiling = f.policy("auto; only git")
	if got := judgeLine(p, "reboot"); got.Flag != "" {
		t.Errorf("no flag lifts the ceiling's objection, yet %s is offered", got.Flag)
	}
}

// disguises are lines that run another. LINE stands for that line, and QUOTED for it as one word.
var disguises = []string{
	"true && LINE",
	"false || LINE",
	"true; LINE",
	"true\nLINE",
	"LINE &\nwait",
	"true | LINE",
	"( LINE )",
	"{ LINE\n}",
	"echo $( LINE )",
	`echo "$( LINE )"`,
	"x=$( LINE )",
	"cat <( LINE )",
	"if LINE\nthen :; fi",
	"for i in 1; do LINE\ndone",
	"f() { LINE\n}; f",
	"case a in a) LINE\n;; esac",
	"echo ${unset:-$( LINE )}",
	"cat <<END\n$( LINE )\nEND\n:",
	"[[ $( LINE ) ]]",
	"sh -c QUOTED",
	"bash -ec QUOTED",
	"bash -o errexit -c QUOTED",
	"eval QUOTED",
	"trap QUOTED EXIT",
	"env A=1 sh -c QUOTED",
	"env -u X sh -c QUOTED",
	"timeout -s KILL 9 sh -c QUOTED",
	"nice -n 1 sh -c QUOTED",
	"echo a | xargs -n 1 sh -c QUOTED",
	"echo a | xargs -0I HOLE sh -c QUOTED",
	"find . -maxdepth 0 -exec sh -c QUOTED ';'",
	"command sh -c QUOTED",
	"bash <<< QUOTED",
	"nohup sh -c QUOTED",
	"time sh -c QUOTED",
	`{ c=QUOTED; eval "$c"; }`,
	`for c in QUOTED; do sh -c "$c"; done`,
}

// disguise hides a command inside up to three layers of a line that still runs it.
func disguise(t *rapid.T, line string) string {
	layers := rapid.SliceOfN(rapid.SampledFrom(disguises), 1, 3).Draw(t, "disguises")
	for _, layer := range layers {
		line = strings.NewReplacer("LINE", line, "QUOTED", shellword.Quote(line)).Replace(layer)
	}
	return line
}

// Bash is the oracle: whenever it really runs the marker, a rule against the marker must have seen it.
func TestDeniedCommandsAreFoundWhereverBashRunsThem(t *testing.T) {
	p := newFixture(t).policy("full; deny shell(marker -ab *)")

	bin := t.TempDir()
	evidence := bin + "/ran"
	if err := os.WriteFile(bin+"/marker", []byte("#!/bin/sh\n: >"+evidence+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))

	runsMarker := func(line string) bool {
		_ = os.Remove(evidence)
		bash := exec.Command("bash", "-c", line)
		bash.Dir = bin
		_, _ = bash.Output() // Only the evidence matters, not how the line ends.
		_, err := os.Stat(evidence)
		return err == nil
	}
	spellings := []string{"marker -ab", "marker x -ba", `"mar"ker -a -b`, bin + "/marker -ab", `m\arker -ab`}

	confirmed := 0
	rapid.Check(t, func(t *rapid.T) {
		line := disguise(t, rapid.SampledFrom(spellings).Draw(t, "spelling"))
		if !runsMarker(line) {
			t.Skip("the disguise broke the line")
		}
		confirmed++

		// The text of a here-document or a variable may be unknown, and then asking is the most that can be done.
		least := Deny
		if strings.Contains(line, "<<") || strings.Contains(line, `"$c"`) {
			least = Ask
		}
		if got := judgeLine(p, line); got.Verdict < least {
			t.Fatalf("%q: %+v", line, got)
		}
	})
	if confirmed < 100 {
		t.Errorf("bash ran the marker only %d times", confirmed)
	}
}

func TestAllowingOneCommandAllowsNoOther(t *testing.T) {
	p := newFixture(t).policy("ask; allow shell(make *)")
	rapid.Check(t, func(t *rapid.T) {
		line := "make all; " + disguise(t, "touch x")
		if judgeLine(p, line).Verdict == Allow {
			t.Fatalf("%q is allowed", line)
		}
	})
}

// nothingStored is what is known of files where no snapshot is taken.
type nothingStored struct{}

func (nothingStored) Stored(string) bool    { return false }
func (nothingStored) Made(string) bool      { return false }
func (nothingStored) Displaced(string) bool { return false }

// judgeDeletions is [judgeLine] with a look at what the line would delete.
func judgeDeletions(p *Policy, line string) {
	dir := tools.Path{Named: p.Workspaces[0], Real: p.Workspaces[0]}
	action := &tools.Action{Command: &tools.Command{Line: line, Dir: dir, Undo: nothingStored{}}}
	p.Judge("shell", action)
	p.Effects(action, nothingStored{})
}

func FuzzShell(f *testing.F) {
	for _, seed := range []string{
		"a | b && c",
		"sh -c 'x'",
		"cat <<E\n$(x)\nE",
		"xargs -I",
		"env -",
		"{a,b}{1..999}",
		"find -exec",
		"git -C",
		"sed -n",
		"cd ~x/*",
		"''",
		"find . ! -name a -o -exec rm {} + | xargs -I{} rm {}",
		`for f in a b; do x=${f%.c}; cd "$x" && mv -t $x a; rm $f; done`,
		"git -C a clean -fe b; git checkout -f --",
		`$'\0'`,
	} {
		f.Add(seed)
	}

	fixture := newFixture(f)
	auto := fixture.policy("auto")
	readOnly := fixture.policy("read-only")
	denying := fixture.policy("full; deny shell(marker *)")

	f.Fuzz(func(t *testing.T, line string) {
		if judgeLine(readOnly, line).Verdict == Allow && judgeLine(auto, line).Verdict != Allow {
			t.Error("read-only allows what auto does not")
		}
		judgeDeletions(auto, line) // It must not panic.
		if judgeLine(denying, "marker\n"+line).Verdict == Allow {
			t.Error("what follows a denied command hid it")
		}
	})
}
