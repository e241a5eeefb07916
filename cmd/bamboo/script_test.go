package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/bamboo/bamboo/internal/cli"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"
	"go.uber.org/goleak"
	"go.yaml.in/yaml/v3"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// programs are what this test binary is when it is run under another name.
var programs = map[string]func(){"bamboo": main, "leak-checked-bamboo": leakChecked, "fake-mcp": fakeMCP}

func TestMain(m *testing.M) { testscript.Main(m, programs) }

// leakChecked is bamboo, but exits 99 if a goroutine outlives the command.
func leakChecked() {
	code := cli.Main(os.Args[1:], nil)
	var leak error
	if eventually(func() bool { leak = goleak.Find(); return leak == nil }) != nil {
		fmt.Fprintln(os.Stderr, leak)
		code = 99
	}
	os.Exit(code)
}

var models = map[modeltest.Protocol]string{
	modeltest.Messages:  "anthropic/claude-sonnet-5-6",
	modeltest.Responses: "openai/gpt-6.2-sol",
	modeltest.Chat:      "compat/scripted",
}

func TestEveryProtocol(t *testing.T) {
	for protocol, model := range models {
		t.Run(string(protocol), func(t *testing.T) { runScripts(t, "every-protocol", model) })
	}
}

func TestCommands(t *testing.T) { runScripts(t, "cli", models[modeltest.Messages]) }

func runScripts(t *testing.T, dir, model string) {
	buildCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("../../testdata/script", dir),
		Setup: func(env *testscript.Env) error {
			t := env.T().(testing.TB)
			for _, entry := range append(isolated(t), "BAMBOO_MODEL="+model, "BUILD_CACHE="+strings.TrimSpace(string(buildCache))) {
				name, value, _ := strings.Cut(entry, "=")
				env.Setenv(name, value)
			}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"model": cmdModel, "exits": cmdExits, "json": cmdJSON, "await": cmdAwait, "gone": cmdGone,
		},
	})
}

// isolated returns variables that keep bamboo from the developer's own files and local servers.
func isolated(t testing.TB) []string {
	nothing := modeltest.Start(nil)
	t.Cleanup(nothing.Close)
	return []string{
		"HOME=" + t.TempDir(), "OLLAMA_HOST=" + nothing.URL + "/none", "LLAMACPP_BASE_URL=" + nothing.URL + "/none",
		"GORACE=atexit_sleep_ms=0", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
}

// pointedAt returns variables that point each kind of provider at a server.
func pointedAt(server *modeltest.Server) []string {
	return []string{
		"URL=" + server.URL, "ANTHROPIC_BASE_URL=" + server.URL, "OPENAI_BASE_URL=" + server.URL + "/v1",
		"ANTHROPIC_API_KEY=anthropic-test-key", "OPENAI_API_KEY=openai-test-key",
	}
}

// cmdModel is `model FILE [WINDOW]`. It serves the turns in a YAML file, and saves request N in
// $SENT as N.json, N.headers and N.txt. The script fails unless every turn is used, by a valid request.
func cmdModel(ts *testscript.TestScript, _ bool, args []string) {
	script := &modeltest.Script{}
	decoder := yaml.NewDecoder(strings.NewReader(strings.ReplaceAll(ts.ReadFile(args[0]), "$WORK", ts.Getenv("WORK"))))
	decoder.KnownFields(true)
	ts.Check(decoder.Decode(&script.Turns))
	sent, err := os.MkdirTemp(ts.Getenv("HOME"), "sent")
	ts.Check(err)
	server := modeltest.Start(func(r *modeltest.Request) (modeltest.Turn, error) {
		save := func(ext, content string) error {
			return os.WriteFile(filepath.Join(sent, strconv.Itoa(len(script.Requests())+1)+ext), []byte(content), 0o600)
		}
		var headers strings.Builder
		if err := errors.Join(r.Header.Write(&headers), save(".json", string(r.Body)), save(".headers", headers.String()), save(".txt", r.String())); err != nil {
			return modeltest.Turn{}, err
		}
		return script.Next(r)
	})
	if len(args) > 1 {
		window, err := strconv.ParseInt(args[1], 10, 64)
		ts.Check(err)
		server.Window.Store(window)
	}
	ts.Defer(func() {
		server.Close()
		if used := len(script.Requests()); len(server.Violations()) > 0 || used != len(script.Turns) {
			ts.Fatalf("%s: %d of %d turns used; violations: %q", args[0], used, len(script.Turns), server.Violations())
		}
	})
	for _, entry := range append(pointedAt(server), "SENT="+sent) {
		name, value, _ := strings.Cut(entry, "=")
		ts.Setenv(name, value)
	}
	if strings.HasPrefix(ts.Getenv("BAMBOO_MODEL"), "compat/") {
		ts.Setenv("BAMBOO_BASE_URL", server.URL+"/v1")
	}
}

// cmdExits is `exits CODE PROGRAM ARG...`.
func cmdExits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec(args[1], args[2:]...)); ok {
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// cmdJSON is `json FILE PATH=VALUE...`, with gjson's paths. The file must be one JSON document,
// or lines of them if a path starts with "..". A missing value reads as "absent".
func cmdJSON(ts *testscript.TestScript, _ bool, args []string) {
	content := ts.ReadFile(args[0])
	for _, arg := range args[1:] {
		split := strings.LastIndex(arg, "=")
		path, want := arg[:split], arg[split+1:]
		if !strings.HasPrefix(path, "..") && !gjson.Valid(content) {
			ts.Fatalf("%s is not one JSON document", args[0])
		}
		value := gjson.Get(content, path)
		got := value.String()
		if value.Type == gjson.Null {
			got = map[bool]string{true: "null", false: "absent"}[value.Exists()]
		}
		if got != want {
			ts.Fatalf("%s is %s, want %s, in:\n%s", path, got, want, content)
		}
	}
}

// cmdAwait is `await FILE`: it waits for a background command to create the file.
func cmdAwait(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(eventually(func() bool {
		info, err := os.Stat(ts.MkAbs(args[0]))
		return err == nil && info.Size() > 0
	}))
}

// cmdGone is `gone FILE`: the process whose id is in the file must end.
func cmdGone(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(awaitExit(strings.TrimSpace(ts.ReadFile(args[0]))))
}

func awaitExit(pid string) error {
	if _, err := exec.LookPath("ps"); err != nil {
		return err
	}
	return eventually(func() bool {
		state, _ := exec.Command("ps", "-o", "state=", "-p", pid).Output()
		return len(state) == 0 || state[0] == 'Z'
	})
}

func eventually(done func() bool) error {
	const patience = 30 * time.Second
	for start := time.Now(); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > patience {
			return fmt.Errorf("it did not happen in %s", patience)
		}
	}
	return nil
}
