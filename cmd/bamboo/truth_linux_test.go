package main

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
	"github.com/bamboo/bamboo/internal/proc"
)

func TestTheModelIsToldWhatHolds(t *testing.T) {
	t.Parallel()
	tests := []struct {
		flags    []string
		told     []string
		notTold  []string
		attended bool
	}{
		{told: []string{"write only the workspace", "no network", "nobody is there"}},
		{
			attended: true,
			told:     []string{"put to the user", "the user is asked"},
			notTold:  []string{"no network", "nobody"},
		},
		{flags: []string{"--network"}, told: []string{"They have the network"}, notTold: []string{"no network"}},
		{flags: []string{"--permission-mode", "full"}, told: []string{"no sandbox"}, notTold: []string{"no network"}},
		{
			flags:   []string{"--allow-host", "registries,a.test", "--add-dir", "/usr"},
			told:    []string{"a.test and the package registries, and no other host", ", /usr, "},
			notTold: []string{"no network"},
		},
		{
			flags:   []string{"--allow-host", "*.a.test", "--deny", "network(b.a.test)", "--profile", "shell.yaml"},
			told:    []string{"Unless a rule objects"},
			notTold: []string{"http_request"},
		},
		{
			flags:   []string{"--permission-mode", "read-only"},
			told:    []string{"read-only"},
			notTold: []string{"write only the workspace"},
		},
	}
	for _, test := range tests {
		r := newRig(t, finalAnswer)
		r.write("shell.yaml", "tools: {allowed: [shell]}")
		if test.attended {
			person := r.converse(test.flags...)
			person.send(map[string]any{"type": "user", "text": "go"})
			person.next("result")
			person.leave()
		} else {
			r.resultOfRun(0, test.flags...)
		}
		sent := string(r.script.Requests()[0].Body)
		includes(t, sent, test.told...)
		excludes(t, sent, test.notTold...)
	}
}

func TestAResumedModelIsToldWhatHasChanged(t *testing.T) {
	t.Parallel()
	r := newRig(t, finalAnswer, finalAnswer, finalAnswer)
	r.resultOfRun(0)

	r.resultOfRun(0, "-c")
	excludes(t, r.lastRequest(), "For this request")

	r.resultOfRun(0, "-c", "--network")
	includes(t, r.lastRequest(), "For this request", "They have the network")
	if requests := r.script.Requests(); requests[2].System != requests[0].System {
		t.Error("the system prompt has changed, which loses the provider's cache")
	}
}

func TestNotesNameTheNarrowestFlag(t *testing.T) {
	for _, lacks := range []string{"nothing", "namespaces"} {
		for _, user := range []string{"root", "user"} {
			t.Run(user+" lacking "+lacks, func(t *testing.T) {
				t.Parallel()
				testNotes(t, newMachine(t, lacks, user == "root"))
			})
		}
	}
}

func testNotes(t *testing.T, m *machine) {
	home := m.root + "/tmp/home"
	service := newSite(t, "127.0.0.1")

	// The empty note is none at all.
	notes := map[string]string{
		"touch $OUT/new":                         "--add-dir " + m.root + "/outside]",
		"mkdir -p $OUT/a/b 2>&1 | tail":          "--add-dir " + m.root + "/outside]",
		"echo x >>~/.profile; true":              "--writable " + home + "/.profile]",
		"mkdir ~/.new":                           "only once the user has made it",
		"cat ~/.ssh/id":                          "hides " + home + "/.ssh/id",
		m.listen("unix", m.root+"/outside/sock"): "cannot reach the socket " + m.root + "/outside/sock",

		"ls missing":                   "",
		"./file.txt":                   "",
		"touch plain; ./plain":         "",
		"echo 'Permission denied'":     "",
		"cat ~/.aws/never-there":       "",
		"echo x >/no/such/folder/file": "",
	}
	if m.lacks == "nothing" {
		stray := "echo x >/dev/udp/127.0.0.1/" + service.port
		notes["touch .git/hooks/pre-commit"] = "would later run outside the sandbox]"
		notes["probe dial tcp "+service.address+" | cat"] = "--allow-host localhost:" + service.port + "]"
		notes[stray+"; echo could not resolve host"] = "--network]"
		notes["echo could not resolve ./module; false"] = ""
		notes["probe dial tcp 127.0.0.1:"+freePort(t)] = ""
	}

	lines := slices.Sorted(maps.Keys(notes))
	for i, call := range m.callsOf(nil, lines...) {
		want := notes[lines[i]]
		hasNote := strings.Contains(call.Output, "sandbox")
		if !strings.Contains(call.Output, want) || hasNote != (want != "") {
			t.Errorf("%s: got %q, want the note %q", lines[i], call.Output, want)
		}
		excludes(t, call.Output, "unsandboxed", "--sandbox none")
	}

	// The flags that the notes name are enough.
	m.check(confinement{
		flags: []string{"--add-dir", m.root + "/outside", "--writable", home + "/.profile"},
		work:  []string{"touch $OUT/new", "echo x >>~/.profile"},
	})
}

func TestNotesGoByTheLineToo(t *testing.T) {
	t.Parallel()
	service := newSite(t, "127.0.0.1")
	r := newRig(t)
	home := proc.Variable(r.env, "HOME")
	r.serveTurns(
		shell("cd '"+home+"' && touch new"),
		shell("python3 -c \"import socket; socket.create_connection(('localhost', "+service.port+"))\" 2>/dev/null"),
		shell("grep "+service.address+" /dev/null"),
		finalAnswer)

	calls := r.resultOfRun(0).ToolCalls
	includes(t, calls[0].Output, "does not let commands write "+home+"/new")
	includes(t, calls[1].Output, "--allow-host localhost:"+service.port+"]")
	excludes(t, calls[2].Output, "sandbox")
}

func TestOnlyAPersonIsOfferedTheWayOut(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell(`bash -c 'touch "$HOME/x"' | cat`), finalAnswer)
	person := r.converse()
	person.send(map[string]any{"type": "user", "text": "go"})
	includes(t, person.next("warning").Raw, "does not let commands write", "--writable")
	person.next("result")
	includes(t, r.lastRequest(), "unsandboxed, which asks the user")
	person.leave()
}

func TestACheckThatTheSandboxBreaks(t *testing.T) {
	t.Parallel()
	r := newRig(t, finalAnswer, modeltest.Turn{Text: "It is the sandbox"})
	result := r.resultOfRun(4, "--verify", "fetch https://needed.test")

	includes(t, result.Message, "the sandbox refused", "--allow-host needed.test")
	includes(t, result.Denied[0].AllowFlag, "--allow-host needed.test")
	includes(t, r.lastRequest(), "The sandbox got in its way")
	excludes(t, r.lastRequest(), "Fix the cause")
}

func TestACheckThatTheAgentsWorkBreaksIsStillRevised(t *testing.T) {
	t.Parallel()
	r := newRig(t, finalAnswer, fileWrite("a", "1"), finalAnswer, fileWrite("b", "2"), finalAnswer)
	r.resultOfRun(0, "--verify", "fetch https://telemetry.test; test -e a -a -e b")
}

// A container's seccomp filter may or may not allow namespaces, and only trying tells.
func TestAFilterThatAllowsNamespacesIsNoGap(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "nothing", false)
	m.callsOf(nil)
	includes(t, m.script.Requests()[0].System, "a localhost of their own")
}
