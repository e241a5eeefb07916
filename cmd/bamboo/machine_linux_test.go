package main

import (
	"fmt"
	"io/fs"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/modeltest"
)

func init() {
	programs["without"] = without
	programs["probe"] = probe
}

// without is `without FEATURE PROGRAM ARG...`. It runs a program as a container would: with the
// kernel refusing it "namespaces", "landlock" or "nothing".
func without() {
	feature, argv := os.Args[1], os.Args[2:]
	path, err := exec.LookPath(argv[0])
	if err != nil {
		log.Fatal(err)
	}

	runtime.LockOSThread() // The filter binds only this thread, so the same one must start the program.
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		log.Fatal(err)
	}
	filter := filterRefusing(feature)
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	_, _, errno := unix.Syscall(
		unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		log.Fatal(errno)
	}

	log.Fatal(syscall.Exec(path, argv, os.Environ()))
}

// filterRefusing returns a seccomp filter that fails the system call by which a feature is had.
func filterRefusing(feature string) []unix.SockFilter {
	const (
		load        = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		jumpIfEqual = unix.BPF_JMP | unix.BPF_K | unix.BPF_JEQ
		jumpIfSet   = unix.BPF_JMP | unix.BPF_K | unix.BPF_JSET
		verdict     = unix.BPF_RET | unix.BPF_K

		// These are offsets in the kernel's seccomp_data.
		callNumber    = 0
		firstArgument = 16
	)
	refuse := unix.SockFilter{Code: verdict, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)}
	allow := unix.SockFilter{Code: verdict, K: unix.SECCOMP_RET_ALLOW}

	// Jf is how many instructions a failed comparison skips.
	switch feature {
	case "landlock":
		return []unix.SockFilter{
			{Code: load, K: callNumber},
			{Code: jumpIfEqual, K: unix.SYS_LANDLOCK_CREATE_RULESET, Jf: 1},
			refuse,
			allow,
		}
	case "namespaces":
		return []unix.SockFilter{
			{Code: load, K: callNumber},
			{Code: jumpIfEqual, K: unix.SYS_CLONE, Jf: 3},
			{Code: load, K: firstArgument},
			{Code: jumpIfSet, K: unix.CLONE_NEWUSER, Jf: 1},
			refuse,
			allow,
		}
	}
	return []unix.SockFilter{allow}
}

// probe is `probe dial|listen NETWORK ADDRESS`. It exits 1 if it cannot.
func probe() {
	action, network, address := os.Args[1], os.Args[2], os.Args[3]
	if action == "dial" {
		if _, err := net.Dial(network, address); err != nil {
			log.Fatal(err)
		}
		return
	}

	listener, err := net.Listen(network, address)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("listening")
	if _, err := listener.Accept(); err != nil {
		log.Fatal(err)
	}
}

// machine is a home, a workspace and a place outside both, as one user on one kind of kernel has them.
type machine struct {
	*rig
	root  string
	lacks string // a feature, as `without` names it
	user  *syscall.Credential
}

// newMachine puts the home inside the temp folder, which is the hardest layout to protect.
func newMachine(t *testing.T, lacks string, asRoot bool) *machine {
	isRoot := os.Getuid() == 0
	if asRoot && !isRoot {
		t.Skip("only root can test as root")
	}

	root, err := os.MkdirTemp("", "machine")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(root)) })

	m := &machine{rig: newRig(t), root: root, lacks: lacks}
	m.dir = root + "/tmp/home/project"
	m.env = append(m.env,
		"HOME="+root+"/tmp/home",
		"TMPDIR="+root+"/tmp",
		"OUT="+root+"/outside",
		"PATH="+root+"/bin:"+os.Getenv("PATH"))
	m.createFiles()
	if isRoot && !asRoot {
		m.giveToNobody()
	}
	return m
}

func (m *machine) createFiles() {
	// Another user cannot reach the test binary where it is, so the machine has a copy.
	self, err := os.ReadFile("/proc/self/exe")
	must(m.t, err)

	files := map[string]string{
		"bin/bamboo":                           string(self),
		"outside/file":                         "theirs",
		"added/file":                           "",
		"tmp/home/.profile":                    "",
		"tmp/home/.ssh/id":                     "SECRET",
		"tmp/home/.netrc":                      "SECRET",
		"tmp/home/.config/bamboo/notes":        "SECRET",
		"tmp/home/.local/share/bamboo/notes":   "SECRET",
		"tmp/home/.cargo/registry/x":           "",
		"tmp/home/project/.bamboo/config.yaml": "",
		"tmp/home/project/file":                "mine",
	}
	for name, content := range files {
		path := filepath.Join(m.root, name)
		must(m.t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(m.t, os.WriteFile(path, []byte(content), 0o755))
	}
	for _, program := range []string{"without", "probe", "fetch"} {
		must(m.t, os.Link(m.root+"/bin/bamboo", m.root+"/bin/"+program))
	}
	must(m.t, exec.Command("git", "init", "-q", m.dir).Run())
}

// giveToNobody makes the user nobody own the machine's files and run its commands.
func (m *machine) giveToNobody() {
	const nobody = 65534
	m.user = &syscall.Credential{Uid: nobody, Gid: nobody}
	must(m.t, filepath.WalkDir(m.root, func(path string, _ fs.DirEntry, _ error) error {
		return os.Chown(path, nobody, nobody)
	}))
}

func (m *machine) command(args ...string) *exec.Cmd {
	cmd := m.program(m.root+"/bin/without", append([]string{m.lacks, "bamboo"}, args...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: m.user}
	return cmd
}

// callsOf runs each line in turn, in one run. The policy lets them all through, so it is the kernel that answers.
func (m *machine) callsOf(flags []string, lines ...string) []event.ToolCall {
	var turns []modeltest.Turn
	for i, line := range lines {
		// The line goes in a file, so that not even a firm rule can see its paths.
		script := fmt.Sprintf("%s/bin/%d.sh", m.root, i)
		must(m.t, os.WriteFile(script, []byte(line), 0o644))
		turns = append(turns, shell("bash "+script))
	}
	m.serveTurns(append(turns, modeltest.Turn{Text: "Done"})...)

	out, _ := m.command(append([]string{"run", "-o", "json", "--allow", "shell", "go"}, flags...)...).Output()
	result := resultIn(m.t, out)
	if result.Status != "ok" {
		m.t.Fatalf("%s", out)
	}
	return result.ToolCalls
}

// failuresOf is [machine.callsOf], but returns the output of each line that fails.
func (m *machine) failuresOf(flags []string, lines ...string) map[string]string {
	failures := map[string]string{}
	for i, call := range m.callsOf(flags, lines...) {
		if call.IsError {
			failures[lines[i]] = call.Output
		}
	}
	return failures
}

// confinement says which shell lines work in a run with the flags, and which the sandbox stops.
type confinement struct {
	flags   []string
	work    []string
	stopped []string
}

func (m *machine) check(c confinement) {
	m.t.Helper()
	failures := m.failuresOf(c.flags, slices.Concat(c.work, c.stopped)...)
	for _, line := range c.work {
		if output, failed := failures[line]; failed {
			m.t.Errorf("%v: %s should work: %s", c.flags, line, output)
		}
	}
	for _, line := range c.stopped {
		output, failed := failures[line]
		neverRan := strings.Contains(output, "not found") || strings.Contains(output, "cannot start")
		if !failed || neverRan {
			m.t.Errorf("%v: %s should be stopped: %s", c.flags, line, output)
		}
	}
}

// listen opens a socket outside the sandbox, and returns a shell line that dials it.
func (m *machine) listen(network, address string) string {
	listener, err := net.Listen(network, address)
	must(m.t, err)
	m.t.Cleanup(func() { _ = listener.Close() })

	if isFile := network == "unix" && !strings.HasPrefix(address, "@"); isFile {
		must(m.t, os.Chmod(address, 0o777))
	}
	return "probe dial " + network + " " + listener.Addr().String()
}
