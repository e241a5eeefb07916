// Package code is the tool that runs a snippet of Go, Python or JavaScript.
package code

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strings"

	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
	"github.com/bamboo/bamboo/internal/tools/shell"
)

type args struct {
	Language string `json:"language" jsonschema:"go, python or node"`
	Code     string `json:"code" jsonschema:"A whole program"`
}

// runtimes maps a language to the programs that can run it, best first.
var runtimes = map[string][]string{
	"go":     {"go"},
	"python": {"python3", "python"},
	"node":   {"node", "nodejs"},
}

// runGo builds the program in $2 with the go command $1. The code travels as an argument, so it is
// never read as shell, and bamboo writes nothing on the snippet's behalf.
const runGo = `dir=$(mktemp -d) || exit; trap 'rm -rf "$dir"' EXIT
printf %s "$2" >"$dir/main.go" && "$1" build -o "$dir/main" "$dir/main.go" && "$dir/main"`

// moduleSyntax matches what only an ES module may hold: an import, an export, or an await that is not indented.
const moduleSyntax = `(?m)^(import[\s{*]|export |(\S.*\W)?await )`

// Tool returns code_exec, whose snippets run as the shell's commands do.
func Tool(sh *shell.Shell) tools.Tool {
	const description = "Run a short program in the workspace, sandboxed like shell; returns what it prints."
	return tools.Typed("code_exec", description, func(a args) (*tools.Action, error) {
		return prepare(sh, a)
	})
}

func prepare(sh *shell.Shell, a args) (*tools.Action, error) {
	programs, known := runtimes[a.Language]
	if !known {
		return nil, fmt.Errorf("unknown language %q; use go, python or node", text.Clip(a.Language, 40))
	}
	if len(a.Code) > shell.MaxCommand || strings.Contains(a.Code, "\x00") {
		return nil, fmt.Errorf("the code holds a NUL byte or is over the limit of %s; put it in a file and run that",
			text.Size(shell.MaxCommand))
	}

	run := func(ctx context.Context, permit tools.Permit) (tools.Result, error) {
		runtime, err := findRuntime(programs)
		if err != nil {
			return tools.Result{}, err
		}
		program := shell.Program{
			Line:       a.Code,
			Argv:       argv(runtime, a),
			Dir:        sh.Workspace,
			Unconfined: permit.Unconfined,
			CallID:     permit.CallID,
			Show:       permit.Show,
		}
		exit, err := sh.Run(ctx, program, sh.Timeout)
		return exit.Result(), err
	}
	return &tools.Action{
		Command: &tools.Command{
			Line:     programs[0],
			Language: a.Language,
			Dir:      tools.Path{Named: sh.Workspace, Real: sh.Workspace},
		},
		MaxOutput: sh.MaxOutput,
		Preview:   func() (string, error) { return a.Code, nil },
		Run:       run,
	}, nil
}

// findRuntime returns the path of the first of the programs that is installed.
func findRuntime(programs []string) (string, error) {
	for _, program := range programs {
		if path, err := exec.LookPath(program); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not installed (it is not on PATH); install it, or use another language", programs[0])
}

// argv returns the command that runs a snippet with the program at the path runtime.
func argv(runtime string, a args) []string {
	switch a.Language {
	case "go":
		return append(proc.Shell(runGo), "code_exec", runtime, a.Code)
	case "python":
		return []string{runtime, "-u", "-c", a.Code}
	default:
		return []string{runtime, "--input-type=" + nodeInputType(a.Code), "--eval=" + a.Code}
	}
}

func nodeInputType(code string) string {
	if regexp.MustCompile(moduleSyntax).MatchString(code) {
		return "module"
	}
	return "commonjs"
}
