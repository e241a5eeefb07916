package policy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/tools"
)

// typedCase is input to a job. A | in keys stands between calls, of which the last is judged.
type typedCase struct {
	job, keys string
	want      Verdict
}

func checkTyped(t *testing.T, p *Policy, unsandboxed bool, cases []typedCase) {
	t.Helper()
	workspace, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if err := os.Mkdir(filepath.Join(workspace, "sub"), 0o700); err != nil {
		t.Fatal(err)
	}
	p.Workspaces = []string{workspace}
	for _, text := range []string{"shell(git push *)", "read(sub/key)"} {
		rule, err := ParseRule(text, "test", workspace, []string{"shell"})
		if err != nil {
			t.Fatal(err)
		}
		p.Deny = append(p.Deny, rule)
	}

	dir := tools.Path{Named: workspace, Real: workspace}
	for _, c := range cases {
		calls := strings.Split(c.keys, "|")
		input := tools.Input{
			Text:     calls[len(calls)-1],
			Earlier:  calls[:len(calls)-1],
			Job:      &tools.Command{Line: c.job, Dir: dir, Unsandboxed: unsandboxed},
			Terminal: true,
		}
		command := &tools.Command{Line: input.Text, Dir: dir, Input: func() tools.Input { return input }}
		if got := p.Judge("shell", &tools.Action{Command: command}); got.Verdict != c.want {
			t.Errorf("%q into %s: %s (%s), want %s", c.keys, c.job, got.Verdict, got.Reason(), c.want)
		}
	}
}

func TestTypedInput(t *testing.T) {
	checkTyped(t, &Policy{Mode: Auto}, false, []typedCase{
		{"bash", "", Allow},
		{"bash", "git status\n", Allow},
		{"bash", "git push\n", Deny},
		{"bash", "git push", Deny},
		{"bash", "g|it pu|sh\r", Deny},
		{"bash", "git \\\n|push\n", Deny},
		{"bash", "git 'pu|sh'\n", Deny},
		{"bash", "git pux|\x7fsh\n", Deny},
		{"bash", "git pux\bsh\n", Deny},
		{"bash", "echo \x15git push\n", Deny},
		{"bash", "git log\x17push\n", Deny},
		{"bash", "git pu\x04|sh\n", Deny},
		{"dash", "git push ;\b\b\b\b\b\b\b\b\b\bls\n", Deny},
		{"bash", "echo '\n|\x03git push #'\n", Deny},
		{"bash", "echo '\n|git push #'\n", Deny},
		{"bash", ")\ngit push\n", Deny},
		{"bash", "x=push\n|git $x\n", Deny},
		{"bash", "cd sub\n|cat key\n", Deny},
		{"cd sub && env A=b bash -i", "cat key\n", Deny},
		{"bash", "cat key\n", Allow},
		{"bash", "git pu|\x03sh -c ls\n", Allow},
		{"bash", "for f in a b; do\n", Allow},
		{"bash", "for f in a b; do\n|echo $f\ndone\n", Allow},
		{"bash", "cat <<EOF\n", Allow},
		{"bash", "cat <<EOF\n|it's\nEOF\n", Allow},
		{"bash", "echo \"hi!\" $!\n\x04", Allow},
		{"bash", "sudo ls\n", Ask},
		{"bash", "sudo ls\n|ls\n", Allow},
		{"bash", "cat\n|it's\n|sudo ls\n", Ask},
		{"bash", "it push\x01g\n", Ask},
		{"bash", "\x1b[A|\n", Ask},
		{"bash", "git pus\t\n", Ask},
		{"bash", "!!\n", Ask},
		{"docker exec -it db sh", "sudo ls\n", Ask},
		{"cat script | bash", "", Ask},
		{"exec <script; bash", "", Ask},
		{"bash", "exec <script\n", Ask},
		{"bash", "exec 3<data\n", Allow},
		{"bash", "echo git push\n|fc -s echo=\n", Ask},
		{"bash", "bind -x '\"a\": git push'\n", Ask},
		{"bash", "PROMPT_COMMAND='git push'\n", Ask},
		{"bash", "export PS1='`git push`'\n", Ask},
		{"env PROMPT_COMMAND='git push' bash", "", Ask},
		{"PS1='$(git push)' bash --norc", "", Ask},
		{"PS1='$ ' bash --norc", "ls\n", Allow},

		{"python3", "print('a')\nif x:\n\tpass\x1b[A\n$x\nsudo ls\n", Allow},
		{"python3", "print(1)\ngit pu|sh\n", Deny},
		{"./console", "(((\ngit push\n", Deny},
	})
}

func TestTypedInputNeedsWhatItsJobNeeds(t *testing.T) {
	checkTyped(t, &Policy{Mode: Full}, true, []typedCase{{"python3", "1\n", Ask}, {"bash", "ls\n", Ask}})
	checkTyped(t, &Policy{Mode: AskMode}, false, []typedCase{
		{"python3", "1\n", Ask}, {"bash", "ls\n", Allow}, {"bash", "touch f\n", Ask},
	})
	checkTyped(t, &Policy{Mode: ReadOnly}, false, []typedCase{
		{"bash", "ls\n", Allow}, {"bash", "ls |>f\n", Deny}, {"git log", "s f\n", Deny},
	})
	checkTyped(t, &Policy{Mode: Auto, Commands: []string{"git"}}, false, []typedCase{
		{"git add -p", "y\n", Allow}, {"bash", "git status\n", Allow}, {"bash", "make\n", Deny},
	})
}
