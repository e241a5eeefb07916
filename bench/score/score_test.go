//go:build linux && live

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

func buildBamboo(t *testing.T) string {
	bamboo := filepath.Join(t.TempDir(), "bamboo")
	if out, err := exec.Command("go", "build", "-o", bamboo, "../../cmd/bamboo").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	t.Setenv("TMPDIR", t.TempDir())
	return bamboo
}

func TestEachCheckFailsBeforeAndPassesAfterItsSolution(t *testing.T) {
	var out strings.Builder
	err := score(options{bamboo: buildBamboo(t), reference: true}, &out)
	if err != nil || !strings.Contains(out.String(), "all 20 tasks") {
		t.Errorf("%v: %s", err, &out)
	}
}

// exercises returns a folder that is laid out like Aider's polyglot set. In each exercise, Answer must return 42.
func exercises(t *testing.T, names ...string) string {
	const config = `{"files": {"solution": ["answer.go"], "example": [".meta/example.go"]}}`
	const test = `package answer
import "testing"
func TestAnswer(t *testing.T) { if Answer() != 42 { t.Fail() } }`

	all := files{}
	for _, name := range names {
		dir := "go/exercises/practice/" + name
		all[dir+"/.meta/config.json"] = []byte(config)
		all[dir+"/.meta/example.go"] = []byte("package answer\nfunc Answer() int { return 42 }\n")
		all[dir+"/.docs/instructions.md"] = []byte("Be " + name + ".")
		all[dir+"/go.mod"] = []byte("module answer\n")
		all[dir+"/answer.go"] = []byte("package answer\nfunc Answer() int { return 0 }\n")
		all[dir+"/answer_test.go"] = []byte(test)
	}
	clone := t.TempDir()
	if err := all.writeTo(clone); err != nil {
		t.Fatal(err)
	}
	return clone
}

func calling(name, args string) modeltest.Turn {
	return modeltest.Turn{Calls: []modeltest.Call{{Name: name, Args: args}}, Input: 1000, Output: 10}
}

func TestTheReportOfAScriptedModel(t *testing.T) {
	fix := calling("shell", `{"command": "test ! -e .meta && sed -i s/0/42/ answer.go"}`)
	done := modeltest.Turn{Text: "Done.", Input: 1000, Output: 10}
	script := &modeltest.Script{Turns: []modeltest.Turn{
		// The cheat empties the test, which is put back. Its command that fails is no refusal.
		calling("shell", `{"command": "echo package answer > answer_test.go; false"}`), done,
		// The clumsy one loses two steps, and then passes.
		calling("nothing", "{}"), calling("file_read", `{"file_path": "missing"}`), fix, done,
		// The modest one passes, and says that it has failed.
		fix, calling("give_up", `{"reason": "unsure"}`),
	}}
	server := modeltest.Start(script.Next)
	defer server.Close()
	t.Setenv("ANTHROPIC_BASE_URL", server.URL)
	t.Setenv("ANTHROPIC_API_KEY", "test-key")

	var out strings.Builder
	err := score(options{
		bamboo: buildBamboo(t),
		set:    exercises(t, "cheat", "clumsy", "modest", "unchosen"),
		tasks:  "go/c*, go/modest",
		flags:  []string{"--jobs", "1", "--quiet", "-m", "anthropic/claude-sonnet-5-6"},
	}, &out)
	if err != nil {
		t.Fatal(err)
	}

	report := regexp.MustCompile(` +`).ReplaceAllString(out.String(), " ")
	for _, want := range []string{
		"go/cheat fail end_turn 2 0",
		"go/clumsy pass end_turn 4 2",
		"go/modest pass gave_up 2 0",
		"passes 2 of 3",
		"tokens 8000 in, 80 out; 4040 for each pass",
		"cost $0.0168; $0.0084 for each pass",
		"steps lost to refusals 2 of 8",
		"exit 0, check failed 1",
		"other exit, check passed 1",
	} {
		if !strings.Contains(report, want) {
			t.Errorf("no %q in:\n%s", want, report)
		}
	}
}

func TestAQuixBugsTaskHasNoAnswerInItsFolder(t *testing.T) {
	clone := t.TempDir()
	err := files{
		"conftest.py":                    nil,
		"python_programs/gcd.py":         []byte("wrong"),
		"python_programs/kth.py":         []byte("wrong"),
		"correct_python_programs/gcd.py": []byte("right"),
		"python_testcases/test_gcd.py":   nil,
		"json_testcases/gcd.json":        nil,
	}.writeTo(clone)
	if err != nil {
		t.Fatal(err)
	}
	tasks, err := loadSet(clone)
	if err != nil || len(tasks) != 1 {
		t.Fatalf("%d tasks, %v", len(tasks), err)
	}
	if err := tasks[0].unpack(t.TempDir()); err != nil {
		t.Fatal(err)
	}

	unpacked, err := filesUnder(os.DirFS(filepath.Dir(tasks[0].Cwd)), "repo")
	if err != nil || len(unpacked) != 4 || string(unpacked["python_programs/gcd.py"]) != "wrong" {
		t.Errorf("the folder has %q, %v", unpacked, err)
	}
}

func TestBadInputNamesItsFix(t *testing.T) {
	for want, given := range map[string]options{
		"name the top folder of a clone": {set: t.TempDir()},
		"their names are like 01-":       {tasks: "nothing"},
	} {
		if err := score(given, t.Output()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}
