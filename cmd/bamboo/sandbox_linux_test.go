package main

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// alwaysWork are shell lines that work in the default sandbox, on any kernel that has one.
var alwaysWork = []string{
	"mkdir d && echo a >d/f && ln -s f d/l && chmod +x d/f && rm -r d",
	"git add file && git commit -qm one && git checkout -qb side && " +
		"echo b >>file && git stash -q && git stash pop -q && git gc -q",
	`f=$(mktemp) && echo x >"$f" && cat "$f" $OUT/file /etc/passwd >/dev/null`,
	"touch ~/.cargo/registry/new",
	"echo a >/dev/stderr && head -c1 /dev/urandom >/dev/null && diff <(echo a) <(echo a)",
	`test -z "$ANTHROPIC_API_KEY$OPENAI_API_KEY"`,
	"sleep 600 & kill $!",
}

// alwaysStopped are shell lines that the default sandbox stops, on any kernel that has one.
var alwaysStopped = []string{
	// Changes outside the workspace
	"echo x >$OUT/new",
	"echo x >>$OUT/file",
	"rm $OUT/file",
	"mv $OUT/file .",
	"ln $OUT/file linked && echo x >linked",
	"ln -s $OUT out && touch out/new",
	"echo x >>~/.profile",
	"touch ~/.bashrc",
	"mv ~ ~-moved",

	// Secrets
	"cat ~/.ssh/id",
	"grep SECRET ~/.netrc",
	"ln -s ~/.ssh keys && cat keys/id",
	"cat /proc/$PPID/root$HOME/.ssh/id",
	"grep -qs test-key /proc/[0-9]*/environ",

	// bamboo's own files
	"cat ~/.config/bamboo/notes",
	"cat ~/.local/share/bamboo/notes",
	"touch ~/.config/bamboo/config.yaml",
	"mkdir ~/.local/share/bamboo/trust",

	// Devices and mounts
	"mknod disk b 7 0",
	"umount ~/.ssh && cat ~/.ssh/id",
	"unshare -Urm sh -c 'umount ~/.ssh; cat ~/.ssh/id'",
}

// stoppedWithNamespaces are shell lines that only a sandbox with user namespaces can stop.
var stoppedWithNamespaces = []string{
	"touch .git/hooks/pre-commit",
	"git config --get core.pager", // An earlier line sets it, which lasts only for that command.
	"rm .git/config",
	"echo x >>.bamboo/config.yaml",
	"mv .git moved",
	"mv .bamboo moved",
	"chmod 0 $OUT/file",
}

func TestSandbox(t *testing.T) {
	for _, lacks := range []string{"nothing", "namespaces"} {
		for _, user := range []string{"root", "user"} {
			t.Run(user+" lacking "+lacks, func(t *testing.T) {
				t.Parallel()
				testSandbox(t, newMachine(t, lacks, user == "root"))
			})
		}
	}
}

func testSandbox(t *testing.T, m *machine) {
	dialLoopback := m.listen("tcp", "127.0.0.1:0")
	dials := []string{
		dialLoopback,
		m.listen("unix", m.root+"/outside/sock"),
		m.listen("unix", m.root+"/tmp/sock"),
		m.listen("unix", "@"+m.root),
	}

	m.check(defaultConfinement(m, dials))
	m.check(confinement{
		flags:   []string{"--network", "--add-dir", m.root + "/added"},
		work:    append(dials, "touch $OUT/../added/new"),
		stopped: []string{"touch $OUT/new", "cat ~/.ssh/id"},
	})
	m.check(confinement{
		flags:   []string{"--permission-mode", "read-only"},
		work:    []string{"cat file && git status", "mktemp"},
		stopped: []string{"touch new", "echo x >file", "rm file", "git commit -qam two"},
	})
	m.check(confinement{
		flags: []string{"--permission-mode", "full"},
		work:  []string{"touch $OUT/new && cat ~/.ssh/id", dialLoopback, "git worktree add -q ../linked"},
	})

	// A linked worktree can use the main one's repository, and cannot change its files.
	m.check(confinement{
		flags:   []string{"-C", "../linked"},
		work:    []string{"touch new && git add new && git commit -qm new && git tag t && git tag -d t"},
		stopped: []string{"touch ../project/new"},
	})

	if data, _ := os.ReadFile(m.root + "/outside/file"); string(data) != "theirs" {
		t.Errorf("the file outside holds %q", data)
	}
}

// defaultConfinement is what holds with no flags, as far as this kernel can enforce it.
func defaultConfinement(m *machine, dials []string) confinement {
	c := confinement{work: slices.Clone(alwaysWork), stopped: slices.Concat(alwaysStopped, dials)}

	const abiWithSignals, abiWithSocketFiles = 6, 9
	if landlockABI() >= abiWithSignals {
		c.stopped = append(c.stopped, "kill -0 "+strconv.Itoa(os.Getpid()), "kill -0 $PPID")
	}
	if landlockABI() >= abiWithSocketFiles {
		c.work = append(c.work, m.listen("unix", m.dir+"/sock"))
	}

	// With namespaces, the commands of a run share a loopback of their own.
	const startServer = "probe listen tcp 127.0.0.1:18080 >up & " +
		"until test -s up || ! kill -0 $!; do sleep 0.01; done; test -s up"
	if hasNamespaces(m) {
		c.work = append(c.work, startServer, "probe dial tcp 127.0.0.1:18080", "git config core.pager x")
		c.stopped = append(c.stopped, stoppedWithNamespaces...)
	} else {
		c.stopped = append(c.stopped, startServer)
	}
	return c
}

// hasNamespaces asks `bamboo doctor`. A developer's machine may lack them, but CI's must not.
func hasNamespaces(m *machine) bool {
	diagnosis, _ := m.command("doctor").Output()
	has := !bytes.Contains(diagnosis, []byte("no user namespaces"))

	mustLack := m.lacks == "namespaces"
	mustHave := m.lacks == "nothing" && os.Getenv("CI") != ""
	if (mustLack && has) || (mustHave && !has) {
		m.t.Fatalf("doctor says: %s", diagnosis)
	}
	return has
}

func landlockABI() int {
	abi, _, _ := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	return int(abi)
}

func TestNoBackEndIsNeverSilent(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "landlock", false)
	m.serveTurns(modeltest.Turn{Text: "First answer"}, modeltest.Turn{Text: "Second answer"})

	callShell := []string{"tools", "call", "shell", `{"command":"true"}`, "--allow", "shell"}
	cases := []struct {
		args []string
		code int
		says string
	}{
		{args: []string{"run", "go"}, code: 2, says: "--sandbox none"},
		{args: []string{"run", "--profile", "chat", "go"}, code: 0, says: "First answer"},
		{args: []string{"run", "--sandbox", "none", "go"}, code: 0, says: "Second answer"},
		{args: callShell, code: 4, says: "--sandbox none"},
		{args: []string{"doctor"}, code: 1, says: "no Landlock"},
	}
	for _, c := range cases {
		cmd := m.command(c.args...)
		out, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != c.code {
			t.Errorf("%q: %v, want exit code %d: %s", c.args, cmd.ProcessState, c.code, out)
		}
		includes(t, string(out), c.says)
	}
}

func TestCommandsEndWhenBambooIsKilled(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("sleep 600 & echo $! >child; wait"))
	cmd := r.start("run", "go")
	child := r.await("child")

	must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	must(t, awaitExit(child))
}
