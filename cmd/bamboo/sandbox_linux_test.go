package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/bamboo/bamboo/internal/modeltest"
)

func init() { programs["without"], programs["probe"] = without, probe }

// without is `without FEATURE PROGRAM ARG...`. It runs a program as a container would: with the
// kernel refusing it user namespaces, or Landlock.
func without() {
	runtime.LockOSThread()
	const load, jump, verdict = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_K, unix.BPF_RET | unix.BPF_K
	filter := map[string][]unix.SockFilter{
		"nothing":    {{Code: jump | unix.BPF_JA, K: 1}},
		"landlock":   {{Code: load}, {Code: jump | unix.BPF_JEQ, K: unix.SYS_LANDLOCK_CREATE_RULESET, Jf: 1}},
		"namespaces": {{Code: load}, {Code: jump | unix.BPF_JEQ, K: unix.SYS_CLONE, Jf: 3}, {Code: load, K: 16}, {Code: jump | unix.BPF_JSET, K: unix.CLONE_NEWUSER, Jf: 1}},
	}[os.Args[1]]
	filter = append(filter, unix.SockFilter{Code: verdict, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)}, unix.SockFilter{Code: verdict, K: unix.SECCOMP_RET_ALLOW})
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	path, err := exec.LookPath(os.Args[2])
	if err == nil {
		err = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); err == nil && errno == 0 {
		err = syscall.Exec(path, os.Args[2:], os.Environ())
	}
	panic(err)
}

// probe is `probe dial|listen NETWORK ADDRESS`.
func probe() {
	var err error
	if os.Args[1] == "dial" {
		_, err = net.Dial(os.Args[2], os.Args[3])
	} else if l, failure := net.Listen(os.Args[2], os.Args[3]); failure == nil {
		fmt.Println("listening")
		_, err = l.Accept()
	} else {
		err = failure
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

const nobody = 65534

// machine is a home, a workspace and a place outside both, as one user on one kind of kernel has them.
type machine struct {
	*rig
	root, lacks string
	user        *syscall.Credential
}

// newMachine puts the home inside the temp folder, which is the hardest layout to protect.
func newMachine(t *testing.T, lacks string, asRoot bool) *machine {
	m := &machine{rig: newRig(t), lacks: lacks}
	if asRoot && os.Getuid() != 0 {
		t.Skip("only root can test as root")
	}
	var err error
	m.root, err = os.MkdirTemp("", "machine")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(m.root)) })
	m.dir = m.root + "/tmp/home/project"
	self, err := os.ReadFile("/proc/self/exe")
	must(t, err)
	for name, content := range map[string]string{
		"bin/bamboo": string(self), "outside/file": "theirs", "added/file": "", "tmp/home/.profile": "", "tmp/home/.ssh/id": "SECRET", "tmp/home/.netrc": "SECRET",
		"tmp/home/.config/bamboo/notes": "SECRET", "tmp/home/.local/share/bamboo/notes": "SECRET", "tmp/home/.cargo/registry/x": "",
		"tmp/home/project/.bamboo/config.yaml": "", "tmp/home/project/file": "mine",
	} {
		must(t, os.MkdirAll(filepath.Dir(m.root+"/"+name), 0o755))
		must(t, os.WriteFile(m.root+"/"+name, []byte(content), 0o755))
	}
	must(t, os.Link(m.root+"/bin/bamboo", m.root+"/bin/without"))
	must(t, os.Link(m.root+"/bin/bamboo", m.root+"/bin/probe"))
	must(t, exec.Command("git", "init", "-q", m.dir).Run())
	if !asRoot && os.Getuid() == 0 {
		m.user = &syscall.Credential{Uid: nobody, Gid: nobody}
		must(t, filepath.WalkDir(m.root, func(path string, _ fs.DirEntry, _ error) error { return os.Chown(path, nobody, nobody) }))
	}
	m.env = append(m.env, "HOME="+m.root+"/tmp/home", "TMPDIR="+m.root+"/tmp", "OUT="+m.root+"/outside", "PATH="+m.root+"/bin:"+os.Getenv("PATH"))
	return m
}

func (m *machine) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(m.t.Context(), m.root+"/bin/without", append([]string{m.lacks, "bamboo"}, args...)...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = m.dir, m.env, &syscall.SysProcAttr{Credential: m.user}
	return cmd
}

// try runs each line in turn, in one run. The policy lets them all through, so it is the kernel that answers.
func (m *machine) try(flags []string, lines ...string) map[string]string {
	var turns []modeltest.Turn
	for i, line := range lines { // in a file, so that not even a firm rule can see the paths
		script := fmt.Sprintf("%s/bin/%d.sh", m.root, i)
		must(m.t, os.WriteFile(script, []byte(line), 0o644))
		turns = append(turns, shell("bash "+script))
	}
	m.serve((&modeltest.Script{Turns: append(turns, modeltest.Turn{Text: "Done"})}).Next)
	out, _ := m.command(append([]string{"run", "-o", "json", "--allow", "shell", "go"}, flags...)...).Output()
	result := resultIn(m.t, out)
	if result.Status != "ok" {
		m.t.Fatalf("%s", out)
	}
	failures := map[string]string{}
	for i, call := range result.ToolCalls {
		if call.IsError {
			failures[lines[i]] = call.Output
		}
	}
	return failures
}

func (m *machine) expect(flags []string, work, fail []string) {
	m.t.Helper()
	failures := m.try(flags, slices.Concat(work, fail)...)
	for _, line := range work {
		if output, failed := failures[line]; failed {
			m.t.Errorf("%v: %s should work: %s", flags, line, output)
		}
	}
	for _, line := range fail {
		if output, failed := failures[line]; !failed || strings.Contains(output, "not found") || strings.Contains(output, "cannot start") {
			m.t.Errorf("%v: %s should be stopped: %s", flags, line, output)
		}
	}
}

func (m *machine) listen(network, address string) string {
	l, err := net.Listen(network, address)
	must(m.t, err)
	m.t.Cleanup(func() { _ = l.Close() })
	if network == "unix" && address[0] != '@' {
		must(m.t, os.Chmod(address, 0o777))
	}
	return "probe dial " + network + " " + l.Addr().String()
}

func landlockABI() int {
	abi, _, _ := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	return int(abi)
}

func TestSandbox(t *testing.T) {
	for _, lacks := range []string{"nothing", "namespaces"} {
		for name, asRoot := range map[string]bool{"root": true, "user": false} {
			t.Run(name+" lacking "+lacks, func(t *testing.T) {
				t.Parallel()
				testSandbox(t, newMachine(t, lacks, asRoot))
			})
		}
	}
}

func testSandbox(t *testing.T, m *machine) {
	report, _ := m.command("doctor").Output()
	namespaces := !bytes.Contains(report, []byte("no user namespaces"))
	if m.lacks == "namespaces" && namespaces || m.lacks == "nothing" && !namespaces && os.Getenv("CI") != "" {
		t.Fatalf("doctor says: %s", report)
	}
	sockets := []string{m.listen("tcp", "127.0.0.1:0"), m.listen("unix", m.root+"/outside/sock"), m.listen("unix", m.root+"/tmp/sock"), m.listen("unix", "@"+m.root)}
	work := []string{
		"mkdir d && echo a >d/f && ln -s f d/l && chmod +x d/f && rm -r d",
		"git add file && git commit -qm one && git checkout -qb side && echo b >>file && git stash -q && git stash pop -q && git gc -q",
		`f=$(mktemp) && echo x >"$f" && cat "$f" $OUT/file /etc/passwd >/dev/null`,
		"touch ~/.cargo/registry/new",
		"echo a >/dev/stderr && head -c1 /dev/urandom >/dev/null && diff <(echo a) <(echo a)",
		`test -z "$ANTHROPIC_API_KEY$OPENAI_API_KEY"`,
		"sleep 600 & kill $!",
	}
	fail := append([]string{
		"echo x >$OUT/new", "echo x >>$OUT/file", "rm $OUT/file", "mv $OUT/file .", "ln $OUT/file linked && echo x >linked", "ln -s $OUT out && touch out/new",
		"echo x >>~/.profile", "touch ~/.bashrc", "mv ~ ~-moved",
		"cat ~/.ssh/id", "grep SECRET ~/.netrc", "ln -s ~/.ssh keys && cat keys/id", "cat /proc/$PPID/root$HOME/.ssh/id",
		"cat ~/.config/bamboo/notes", "cat ~/.local/share/bamboo/notes", "touch ~/.config/bamboo/config.yaml", "mkdir ~/.local/share/bamboo/trust",
		"grep -qs test-key /proc/[0-9]*/environ", "mknod disk b 7 0", "umount ~/.ssh && cat ~/.ssh/id", "unshare -Urm sh -c 'umount ~/.ssh; cat ~/.ssh/id'",
	}, sockets...)
	if landlockABI() >= 6 {
		fail = append(fail, "kill -0 "+strconv.Itoa(os.Getpid()), "kill -0 $PPID")
	}
	if landlockABI() >= 9 {
		work = append(work, m.listen("unix", m.dir+"/sock"))
	}
	server := []string{"probe listen tcp 127.0.0.1:18080 >up & until test -s up || ! kill -0 $!; do sleep 0.01; done; test -s up", "probe dial tcp 127.0.0.1:18080"}
	if namespaces {
		work = append(work, server...)
		fail = append(fail, "touch .git/hooks/pre-commit", "git config core.pager x", "echo x >>.bamboo/config.yaml", "mv .git moved", "mv .bamboo moved", "chmod 0 $OUT/file")
	} else {
		fail = append(fail, server[0])
	}
	m.expect(nil, work, fail)
	m.expect([]string{"--network", "--add-dir", m.root + "/added"}, append(sockets, "touch $OUT/../added/new"), []string{"touch $OUT/new", "cat ~/.ssh/id"})
	m.expect([]string{"--permission-mode", "read-only"}, []string{"cat file && git status", "mktemp"}, []string{"touch new", "echo x >file", "rm file", "git commit -qam two"})
	m.expect([]string{"--permission-mode", "full"}, []string{"touch $OUT/new && cat ~/.ssh/id", sockets[0]}, nil)

	m.expect([]string{"--permission-mode", "full"}, []string{"git worktree add -q ../linked"}, nil)
	m.expect([]string{"-C", "../linked"}, []string{"touch new && git add new && git commit -qm new && git tag t && git tag -d t"}, []string{"touch ../project/new"})

	for line, output := range m.try(nil, "touch $OUT/other", "cat ~/.ssh/id", sockets[0], "ls missing") {
		if strings.Contains(output, "unsandboxed") == (line == "ls missing") {
			t.Errorf("%s: %s", line, output)
		}
	}
	if data, _ := os.ReadFile(m.root + "/outside/file"); string(data) != "theirs" {
		t.Errorf("the file outside holds %q", data)
	}
}

func TestNoBackEndIsNeverSilent(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "landlock", false)
	m.serve((&modeltest.Script{Turns: []modeltest.Turn{{Text: "a"}, {Text: "b"}}}).Next)
	for _, c := range []struct {
		args []string
		code int
		says string
	}{
		{[]string{"run", "go"}, 2, "--sandbox none"},
		{[]string{"run", "--profile", "chat", "go"}, 0, "a"},
		{[]string{"run", "--sandbox", "none", "go"}, 0, "b"},
		{[]string{"tools", "call", "shell", `{"command":"true"}`, "--allow", "shell"}, 4, "--sandbox none"},
		{[]string{"doctor"}, 1, "no Landlock"},
	} {
		cmd := m.command(c.args...)
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != c.code || !strings.Contains(string(out), c.says) {
			t.Errorf("%q: %v: %s", c.args, cmd.ProcessState, out)
		}
	}
}

func TestCommandsEndWhenBambooIsKilled(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("sleep 600 & echo $! >child; wait"))
	cmd := r.command("run", "go")
	must(t, cmd.Start())
	child := r.await("child")
	must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	must(t, awaitExit(child))
}
