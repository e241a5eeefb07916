package profile

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
)

const (
	processes        = 4
	writesPerProcess = 10

	// writerVariable holds the number of a process that writeFromProcesses has started.
	writerVariable = "PROFILE_TEST_WRITER"
)

// writeFromProcesses has several processes call write at once, each time with a new name. They share a new folder,
// which it returns. Each process runs the calling test again, and goes no further than this call.
func writeFromProcesses(t *testing.T, write func(dir, name string) error) string {
	t.Helper()
	if writer := os.Getenv(writerVariable); writer != "" {
		dir := filepath.Dir(os.Getenv("XDG_DATA_HOME"))
		for i := range writesPerProcess {
			must(t, write(dir, fmt.Sprintf("name-%s-%d", writer, i)))
		}
		t.SkipNow()
	}

	dir := t.TempDir()
	t.Setenv("XDG_DATA_HOME", filepath.Join(dir, "data"))
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(dir, "config"))

	var running sync.WaitGroup
	for writer := range processes {
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), writerVariable+"="+strconv.Itoa(writer))
		running.Go(func() {
			if output, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("writer %d: %v\n%s", writer, err, output)
			}
		})
	}
	running.Wait()
	return dir
}

func addServer(path, name string) error {
	return SetEntry(path, "mcp_servers", name, []byte(`{"command":"server"}`))
}

func TestApprovalsOfSeveralProcessesAreAllKept(t *testing.T) {
	workspace := writeFromProcesses(t, func(workspace, name string) error {
		return Approve(workspace, []string{"shell(" + name + ")"})
	})

	rules, err := Approvals(workspace)
	must(t, err)
	if want := processes * writesPerProcess; len(rules) != want {
		t.Errorf("%d of %d approvals were kept", len(rules), want)
	}
}

func TestEditsOfSeveralProcessesAreAllKept(t *testing.T) {
	dir := writeFromProcesses(t, func(dir, name string) error {
		return addServer(filepath.Join(dir, configName), name)
	})

	loaded, err := Load(Sources{Name: filepath.Join(dir, configName)})
	must(t, err)
	if want := processes * writesPerProcess; len(loaded.MCPServers) != want {
		t.Errorf("%d of %d servers were kept", len(loaded.MCPServers), want)
	}
}

func TestEditsOfSeveralProcessesKeepAProjectTrusted(t *testing.T) {
	workspace := writeFromProcesses(t, func(workspace, name string) error {
		return addServer(filepath.Join(workspace, ".bamboo", configName), name)
	})

	project := filepath.Join(workspace, ".bamboo")
	if !WholePlace(project).Trusted() {
		t.Error("the project is not trusted, though only the user has edited it")
	}
	files, err := os.ReadDir(project)
	must(t, err)
	if len(files) != 1 {
		t.Errorf("the project holds %v, want only its config", files)
	}
}

func TestEditLeavesAnUntrustedProjectUntrusted(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	project := filepath.Join(t.TempDir(), ".bamboo")
	config := filepath.Join(project, configName)
	must(t, addServer(config, "first"))
	must(t, os.WriteFile(config, []byte("verify: make check\n"), 0o600))

	must(t, addServer(config, "second"))
	if WholePlace(project).Trusted() {
		t.Error("the edit made the project trusted, along with a change that the user has not read")
	}
}
