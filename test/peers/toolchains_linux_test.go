//go:build peers

package peers

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/modeltest"
)

// ordinaryID is the user and the group of the tests that root runs as someone else. It has no account.
const ordinaryID = 54321

// Each archive in testdata/toolchains is a project, and its comment holds the lines that the model runs there. They add
// a dependency and run a test that needs it. The second project of a user meets the home that the first has warmed.
// The user first runs the project's setup.sh, outside the sandbox. A file named PATH replaces that variable for bamboo.
func TestToolchains(t *testing.T) {
	bamboo := buildBamboo(t)
	archives, err := filepath.Glob("testdata/toolchains/*.txtar")
	if err != nil || len(archives) == 0 {
		t.Fatalf("found %q: %v", archives, err)
	}

	for _, path := range archives {
		project, err := txtar.ParseFile(path)
		must(t, err)
		for _, who := range []string{"root", "user"} {
			t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar")+"/"+who, func(t *testing.T) {
				account := newAccount(t, bamboo, who == "root")
				account.work("cold", project)
				account.work("warm", project)
			})
		}
	}
}

func buildBamboo(t *testing.T) string {
	bamboo := filepath.Join(publicFolder(t), "bamboo")
	build := exec.CommandContext(t.Context(), "go", "build", "-o", bamboo, "../../cmd/bamboo")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return bamboo
}

// publicFolder returns a new folder that every user can enter. It is outside the temp folder, as real homes are.
func publicFolder(t *testing.T) string {
	dir, err := os.MkdirTemp("/var/tmp", "bamboo-peers-")
	must(t, err)
	must(t, os.Chmod(dir, 0o755))
	t.Cleanup(func() {
		// Go's module cache is read-only.
		must(t, exec.Command("chmod", "-R", "u+w", dir).Run())
		must(t, os.RemoveAll(dir))
	})
	return dir
}

// account is a user with a home folder of their own.
type account struct {
	t      *testing.T
	bamboo string
	home   string
	// credential is nil if it is the user who runs the tests.
	credential *syscall.Credential
}

func newAccount(t *testing.T, bamboo string, asRoot bool) *account {
	isRoot := os.Getuid() == 0
	if asRoot && !isRoot {
		t.Skip("only root can test as root")
	}
	a := &account{t: t, bamboo: bamboo, home: publicFolder(t)}
	if isRoot && !asRoot {
		a.credential = &syscall.Credential{Uid: ordinaryID, Gid: ordinaryID}
	}
	return a
}

// work has the model run a project's lines in a new copy of it. None may fail, be refused or meet the sandbox.
func (a *account) work(name string, project *txtar.Archive) {
	dir := a.unpack(name, project)

	var turns []modeltest.Turn
	for line := range strings.Lines(string(project.Comment)) {
		if strings.TrimSpace(line) == "" || strings.HasPrefix(line, "#") {
			continue
		}
		args, err := json.Marshal(map[string]any{"command": line, "timeout": 600})
		must(a.t, err)
		turns = append(turns, modeltest.Turn{Calls: []modeltest.Call{{Name: "shell", Args: string(args)}}})
	}
	script := &modeltest.Script{Turns: append(turns, modeltest.Turn{Text: "Done"})}
	server := modeltest.Start(script.Next)
	defer server.Close()

	result := a.run(dir, server, "run", "--allow-host", "registries", "--output", "json", "Add it and test it")
	if len(result.Denied) > 0 || len(result.ToolCalls) != len(turns) {
		a.t.Errorf("%s: %d of %d calls were made; denied: %+v", name, len(result.ToolCalls), len(turns), result.Denied)
	}
	for _, call := range result.ToolCalls {
		isNoisy := slices.ContainsFunc(noise, func(text string) bool { return strings.Contains(call.Output, text) })
		if call.IsError || isNoisy {
			a.t.Fatalf("%s: %s\n%s", name, call.Input, call.Output)
		}
	}
	a.awaitNoProcesses()
}

// awaitNoProcesses fails if a daemon stays. Gradle's takes a moment to stop after its build.
func (a *account) awaitNoProcesses() {
	deadline := time.Now().Add(time.Minute)
	for survivors := processesIn(a.home); len(survivors) > 0; survivors = processesIn(a.home) {
		if time.Now().After(deadline) {
			a.t.Fatalf("these outlived the run: %q", survivors)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// noise is what tools print when the sandbox or its variables get in their way, even if they go on.
var noise = []string{
	"Read-only file system", "EROFS", "Picked up", "Unknown env config", "Failed to hardlink", "writable",
}

func (a *account) unpack(name string, project *txtar.Archive) string {
	dir := filepath.Join(a.home, name)
	must(a.t, txtar.Write(project, dir))

	if a.credential != nil {
		must(a.t, filepath.WalkDir(a.home, func(path string, _ fs.DirEntry, _ error) error {
			return os.Lchown(path, ordinaryID, ordinaryID)
		}))
	}

	if _, err := os.Stat(dir + "/setup.sh"); err == nil {
		if out, err := a.command(dir, "sh", "-e", "setup.sh").CombinedOutput(); err != nil {
			a.t.Fatalf("setup.sh: %v\n%s", err, out)
		}
	}
	return dir
}

func (a *account) command(dir, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(a.t.Context(), program, args...)
	cmd.Dir = dir
	cmd.Env = a.environment()
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: a.credential}
	return cmd
}

func (a *account) run(dir string, model *modeltest.Server, args ...string) event.Result {
	cmd := a.command(dir, a.bamboo, args...)
	cmd.Env = append(cmd.Env, "ANTHROPIC_BASE_URL="+model.URL, "ANTHROPIC_API_KEY=test-key")
	if path, err := os.ReadFile(dir + "/PATH"); err == nil {
		cmd.Env = append(cmd.Env, "PATH="+strings.ReplaceAll(strings.TrimSpace(string(path)), "$HOME", a.home))
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr

	out, err := cmd.Output()
	if err != nil {
		a.t.Fatalf("%v\n%s\n%s", err, out, &stderr)
	}
	var result event.Result
	must(a.t, json.Unmarshal(out, &result))
	return result
}

func (a *account) environment() []string {
	// What is installed in the real home is of no use to another user, and would write there.
	inRealHome := func(dir string) bool { return strings.HasPrefix(dir, os.Getenv("HOME")+"/") }
	path := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), inRealHome)

	env := []string{"HOME=" + a.home, "PATH=" + strings.Join(path, ":"), "LANG=C.UTF-8"}
	if a.credential == nil {
		// The JVM finds a user's home without HOME, and so does Yarn 1 for root.
		userHome := "-Duser.home=" + a.home
		env = append(env, "MAVEN_OPTS="+userHome, "GRADLE_OPTS="+userHome, "XDG_CACHE_HOME="+a.home+"/.cache")
	}
	for _, name := range []string{"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "PIP_CERT", "HTTPS_PROXY", "JAVA_HOME"} {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// processesIn returns the command lines of the processes whose home is the folder.
func processesIn(home string) []string {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	var found []string
	for _, process := range processes {
		env, _ := os.ReadFile(process + "/environ")
		if slices.Contains(strings.Split(string(env), "\x00"), "HOME="+home) {
			line, _ := os.ReadFile(process + "/cmdline")
			found = append(found, strings.ReplaceAll(string(line), "\x00", " "))
		}
	}
	return found
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
