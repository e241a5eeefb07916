//go:build unix

package main

import (
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// waitForGo is a reply whose command runs until the test writes the file "go".
func waitForGo(before string) modeltest.Turn {
	return shell(before + "until test -e go; do sleep 0.01; done")
}

func TestNoSentenceAnswersAQuestion(t *testing.T) {
	t.Parallel()
	for name, args := range map[string][]string{"REPL": {"clean up"}, "run": {"run", "clean up"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, shell("rm -rf build/"), shell("rm -rf dist/"), shell("rm -rf tmp/"), finalAnswer)
			for _, file := range []string{"build/a", "dist/a", "tmp/a"} {
				r.write(file, "")
			}

			term := r.terminal(args...)
			term.shows("", "a to always allow shell(rm -rf build/)")
			term.emits("\x1b]2;? bamboo needs you")
			term.shows("\r\ractually, don't delete that\r",
				"refused: actually, don't delete that", "a to always allow shell(rm -rf dist/)")
			includes(t, r.lastRequest(), "denied by the user: actually, don't delete that")

			term.shows(arrowDown+arrowDown, "▸ a to always")
			term.shows("\r", "saved for this workspace: shell(rm -rf dist/)", "always allow shell(rm -rf tmp/)")
			term.shows("y\r", "allowed once", "Done")
			if name == "REPL" {
				term.leave()
			} else {
				must(t, term.cmd.Wait())
			}

			if !r.exists("build/a") || r.exists("dist") || r.exists("tmp") {
				t.Error("the wrong calls have run")
			}
			r.write("tmp/a", "")
			for _, folder := range []string{"build/", "tmp/"} {
				includes(t, r.expect(0, "policy", "check", "shell", `{"command":"rm -rf `+folder+`"}`), "ask ")
			}
			titles := strings.Count(term.output(), "\x1b]")
			if bells := strings.Count(term.output(), "\a") - titles; bells < 3 { // A title ends in the same byte.
				t.Errorf("the bell rang %d times for three questions", bells)
			}
		})
	}
}

func TestAQuestionKeepsTheDraft(t *testing.T) {
	t.Parallel()
	r := newRig(t, waitForGo(""), shell("rm -f a"), finalAnswer, modeltest.Turn{Text: "Next"})
	r.write("a", "")
	term := r.repl()
	term.shows("start\r", "until test")
	term.shows("use plan ", "› use plan")

	r.write("go", "")
	term.shows("", "Allow?")
	excludes(t, term.screen(), "use plan")
	term.finishes("n\r", "refused", "Done", "› use plan")
	term.shows("a\r", "Next")
	includes(t, r.lastRequest(), "user: use plan a")
	term.leave()
}

func TestCtrlCAtAQuestionStopsARun(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("touch a"))
	term := r.terminal("run", "--permission-mode", "ask", "go")
	term.shows("", "Allow?")
	term.hides("y"+ctrlC, "Allow?")
	if code := awaitExitCode(term.cmd); code != 130 || r.exists("a") {
		t.Errorf("the exit code is %d, and the call ran: %t", code, r.exists("a"))
	}
}

func TestPermissionsListsAndRemovesRules(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("touch a"), finalAnswer, shell("touch a"), modeltest.Turn{Text: "Asked again"})
	r.write("p.yaml", `permissions: {mode: ask, deny: ["shell(curl *)"]}`)
	term := r.repl("--profile", "p.yaml")
	term.shows("go\r", "Allow?")
	term.finishes("a\r", "Done")

	term.shows("/permissions\r", "deny shell(curl *)", "(saved)", "▸ keep them all")
	term.finishes("touch\r", "removed the rule shell(touch")
	term.shows("/permissions remove shell(curl *)\r", "is not a saved rule")
	includes(t, r.expect(0, "policy", "check", "--profile", "p.yaml", "shell", `{"command":"touch a"}`), "ask ")

	term.shows("again\r", "Allow?")
	term.shows("n\r", "Asked again")
	term.leave()
}

func TestWhatIsTypedAheadOfARunsQuestionIsNoAnswer(t *testing.T) {
	t.Parallel()
	r := newRig(t, waitForGo(""), shell("rm -f a"), finalAnswer)
	r.write("a", "")
	term := r.terminal("run", "go")
	term.shows("", "until test")
	term.then("y\rls -l", "ls -l")

	r.write("go", "")
	term.shows("", "Allow?")
	term.shows("a\r", "refused: ls -la", "Done")
	must(t, term.cmd.Wait())
}
