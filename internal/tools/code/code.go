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
var runtimes = map[string][]string{"go": {"go"}, "python": {"python3", "python"}, "node": {"node", "nodejs"}}

// runGo builds the program in $2 with the go command $1. The code travels as an argument, so it is
// never read as shell, and bamboo writes nothing on the snippet's behalf.
const runGo = `dir=$(mktemp -d) || exit; trap 'rm -rf "$dir"' EXIT
printf %s "$2" >"$dir/main.go" && "$1" build -o "$dir/main" "$dir/main.go" && "$dir/main"`

// Tool returns code_exec, whose snippets run as the shell's commands do.
func Tool(sh *shell.Shell) tools.Tool {
	return tools.Typed("code_exec", "Run a short program in the workspace, sandboxed like shell; returns what it prints.", func(a args) (*tools.Action, error) {
		programs, known := runtimes[a.Language]
		switch {
		case !known:
			return nil, fmt.Errorf("unknown language %q; use go, python or node", text.Clip(a.Language, 40))
		case len(a.Code) > shell.MaxCommand || strings.Contains(a.Code, "\x00"):
			return nil, fmt.Errorf("the code holds a NUL byte or is over the limit of %s; put it in a file and run that", text.Size(shell.MaxCommand))
		}
		return &tools.Action{
			Command:   &tools.Command{Line: programs[0], Language: a.Language, Dir: tools.Path{Named: sh.Workspace, Real: sh.Workspace}},
			MaxOutput: sh.MaxOutput,
			Preview:   func() (string, error) { return a.Code, nil },
			Run: func(ctx context.Context, permit tools.Permit) (tools.Result, error) {
				argv, err := command(a, programs)
				if err != nil {
					return tools.Result{}, err
				}
				exit, err := sh.Run(ctx, shell.Program{Argv: argv, Dir: sh.Workspace, Unconfined: permit.Unconfined}, sh.Timeout)
				return exit.Result(), err
			},
		}, nil
	})
}

func command(a args, programs []string) ([]string, error) {
	for _, program := range programs {
		path, err := exec.LookPath(program)
		switch {
		case err != nil:
		case a.Language == "go":
			return append(proc.Shell(runGo), "code_exec", path, a.Code), nil
		case a.Language == "python":
			return []string{path, "-u", "-c", a.Code}, nil
		default:
			kind := "commonjs"
			if module, _ := regexp.MatchString(`(?m)^(import[\s{*]|export |(\S.*\W)?await )`, a.Code); module {
				kind = "module"
			}
			return []string{path, "--input-type=" + kind, "--eval=" + a.Code}, nil
		}
	}
	return nil, fmt.Errorf("%s is not installed (it is not on PATH); install it, or use another language", programs[0])
}
