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

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"
	"go.uber.org/goleak"
	"go.yaml.in/yaml/v3"

	"github.com/bamboo/bamboo/internal/cli"
	"github.com/bamboo/bamboo/internal/modeltest"
)

// programs are what this test binary is when it is run under another name.
var programs = map[string]func(){
	"bamboo":              main,
	"leak-checked-bamboo": leakChecked,
	"fake-mcp":            fakeMCP,
	"fake-lsp":            fakeLSP,
}

func TestMain(m *testing.M) {
	testscript.Main(m, programs)
}

// leakChecked is bamboo, but exits 99 if a goroutine outlives the command.
func leakChecked() {
	code := cli.Main(os.Args[1:], nil)
	if err := eventually(func() bool { return goleak.Find() == nil }); err != nil {
		fmt.Fprintln(os.Stderr, goleak.Find())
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

func TestCommands(t *testing.T) {
	runScripts(t, "cli", models[modeltest.Messages])
}

// testKey is that of a script's test among its values.
type testKey struct{}

func runScripts(t *testing.T, dir, model string) {
	buildCache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}

	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("../../testdata/script", dir),
		Setup: func(env *testscript.Env) error {
			setVariables(env.Setenv, isolated(env.T().(testing.TB)))
			env.Values[testKey{}] = env.T()
			env.Setenv("BAMBOO_MODEL", model)
			env.Setenv("BUILD_CACHE", strings.TrimSpace(string(buildCache)))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"model":   cmdModel,
			"exits":   cmdExits,
			"json":    cmdJSON,
			"capture": cmdCapture,
			"await":   cmdAwait,
			"gone":    cmdGone,
		},
	})
}

// setVariables calls set for each NAME=VALUE.
func setVariables(set func(name, value string), variables []string) {
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		set(name, value)
	}
}

// isolated returns variables that keep bamboo from the developer's own files and local servers.
func isolated(t testing.TB) []string {
	nothing := modeltest.Start(nil)
	t.Cleanup(nothing.Close)
	return []string{
		"HOME=" + t.TempDir(),
		"OLLAMA_HOST=" + nothing.URL + "/none",
		"LLAMACPP_BASE_URL=" + nothing.URL + "/none",
		"DBUS_SESSION_BUS_ADDRESS=unix:path=" + filepath.Join(t.TempDir(), "none"),
		"GORACE=atexit_sleep_ms=0",
		"GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test",
		"GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test",
		"GIT_COMMITTER_EMAIL=test@example.com",
	}
}

// pointedAt returns variables that point each kind of provider at a server.
func pointedAt(server *modeltest.Server) []string {
	return []string{
		"URL=" + server.URL,
		"ANTHROPIC_BASE_URL=" + server.URL,
		"OPENAI_BASE_URL=" + server.URL + "/v1",
		"ANTHROPIC_API_KEY=anthropic-test-key",
		"OPENAI_API_KEY=openai-test-key",
	}
}

// cmdModel is `model FILE [WINDOW]`. It serves the turns in a YAML file, and saves request N in
// $SENT as N.json, N.headers and N.txt. The script fails unless every turn is used, by a valid request.
func cmdModel(ts *testscript.TestScript, _ bool, args []string) {
	file := args[0]
	script := &modeltest.Script{Turns: readTurns(ts, file)}
	sentDir, err := os.MkdirTemp(ts.Getenv("HOME"), "sent")
	ts.Check(err)

	server := modeltest.Start(func(request *modeltest.Request) (modeltest.Turn, error) {
		number := len(script.Requests()) + 1
		if err := saveRequest(request, filepath.Join(sentDir, strconv.Itoa(number))); err != nil {
			return modeltest.Turn{}, err
		}
		return script.Next(request)
	})
	t := ts.Value(testKey{}).(testing.TB) // A script's own Fatalf would panic once the script has ended.
	ts.Defer(func() {
		server.Close()
		used := len(script.Requests())
		if violations := server.Violations(); len(violations) > 0 || used != len(script.Turns) {
			t.Errorf("%s: %d of %d turns used; violations: %q", file, used, len(script.Turns), violations)
		}
	})
	if len(args) > 1 {
		window, err := strconv.ParseInt(args[1], 10, 64)
		ts.Check(err)
		server.Window.Store(window)
	}

	setVariables(ts.Setenv, pointedAt(server))
	ts.Setenv("SENT", sentDir)
	if strings.HasPrefix(ts.Getenv("BAMBOO_MODEL"), "compat/") {
		ts.Setenv("BAMBOO_BASE_URL", server.URL+"/v1")
	}
}

// readTurns reads a YAML file of turns, in which $WORK stands for the script's folder.
func readTurns(ts *testscript.TestScript, file string) []modeltest.Turn {
	content := strings.ReplaceAll(ts.ReadFile(file), "$WORK", ts.Getenv("WORK"))
	decoder := yaml.NewDecoder(strings.NewReader(content))
	decoder.KnownFields(true)

	var turns []modeltest.Turn
	ts.Check(decoder.Decode(&turns))
	return turns
}

// saveRequest writes a request to three files, whose names are stem and an extension.
func saveRequest(request *modeltest.Request, stem string) error {
	var headers strings.Builder
	if err := request.Header.Write(&headers); err != nil {
		return err
	}

	files := map[string]string{".json": string(request.Body), ".headers": headers.String(), ".txt": request.String()}
	for extension, content := range files {
		if err := os.WriteFile(stem+extension, []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// cmdExits is `exits CODE PROGRAM ARG...`.
func cmdExits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}

	if want := args[0]; strconv.Itoa(code) != want {
		ts.Fatalf("exit code %d, want %s", code, want)
	}
}

// cmdJSON is `json FILE PATH=VALUE...`, with gjson's paths. The file must be one JSON document,
// or lines of them if a path starts with "..". A missing value reads as "absent".
func cmdJSON(ts *testscript.TestScript, _ bool, args []string) {
	file := args[0]
	content := ts.ReadFile(file)
	for _, arg := range args[1:] {
		equals := strings.LastIndex(arg, "=")
		path, want := arg[:equals], arg[equals+1:]
		if !strings.HasPrefix(path, "..") && !gjson.Valid(content) {
			ts.Fatalf("%s is not one JSON document", file)
		}
		if got := spellJSON(gjson.Get(content, path)); got != want {
			ts.Fatalf("%s is %s, want %s, in:\n%s", path, got, want, content)
		}
	}
}

// cmdCapture is `capture FILE NAME=PATH...`. It sets each variable to a value in a file of JSON, which must have it.
func cmdCapture(ts *testscript.TestScript, _ bool, args []string) {
	content := ts.ReadFile(args[0])
	for _, arg := range args[1:] {
		name, path, _ := strings.Cut(arg, "=")
		value := gjson.Get(content, path)
		if !value.Exists() {
			ts.Fatalf("there is no %s in:\n%s", path, content)
		}
		ts.Setenv(name, value.String())
	}
}

func spellJSON(value gjson.Result) string {
	switch {
	case !value.Exists():
		return "absent"
	case value.Type == gjson.Null:
		return "null"
	}
	return value.String()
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

// awaitExit waits until a process is gone or is a zombie.
func awaitExit(pid string) error {
	// Without ps, or with an id that is not one, every process would seem to be gone.
	if _, err := exec.LookPath("ps"); err != nil {
		return err
	}
	if _, err := strconv.Atoi(pid); err != nil {
		return fmt.Errorf("%q is not the id of a process", pid)
	}

	return eventually(func() bool {
		state, _ := exec.Command("ps", "-o", "state=", "-p", pid).Output()
		return len(state) == 0 || state[0] == 'Z'
	})
}

// eventually waits until done reports true.
func eventually(done func() bool) error {
	const timeout = 30 * time.Second
	deadline := time.Now().Add(timeout)
	for !done() {
		if time.Now().After(deadline) {
			return fmt.Errorf("it did not happen in %s", timeout)
		}
		time.Sleep(5 * time.Millisecond)
	}
	return nil
}
