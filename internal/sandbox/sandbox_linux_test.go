package sandbox

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/bamboo/bamboo/internal/proc"
)

// The launcher is told of an older Landlock than the kernel has, so seccomp must fill the gap.
func TestOlderKernelsHaveNoUnixSockets(t *testing.T) {
	// Perl can be relied on, since git needs it too.
	if _, err := exec.LookPath("perl"); err != nil {
		t.Fatal(err)
	}
	workspace := t.TempDir()
	outside := t.TempDir()
	t.Setenv("HOME", t.TempDir())

	listener, err := net.Listen("unix", outside+"/sock")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()

	const connect = `perl -MSocket -e 'socket S, AF_UNIX, SOCK_STREAM, 0; connect S, sockaddr_un shift or die' `
	tests := []struct {
		line  string
		works bool
	}{
		{"echo a >file", true},
		{"echo a >" + outside + "/file", false},
		{`perl -MSocket -e 'socketpair A, B, AF_UNIX, SOCK_STREAM, 0 or die'`, true},
		{`perl -MSocket -e 'socketpair A, B, AF_UNIX, SOCK_DGRAM, 0 or die'`, false},
		{connect + listener.Addr().String(), false},
	}

	for abi := 1; abi < abiUnixSockets; abi++ {
		sandbox := New(Spec{Workspaces: []string{workspace}, Temp: workspace})
		sandbox.maxABI = abi
		for _, test := range tests {
			command := proc.Command{Argv: proc.Shell(test.line), Dir: workspace, Env: os.Environ()}
			process, err := sandbox.Start(command, proc.Files{})
			if err != nil {
				t.Fatal(err)
			}
			code := process.Wait()
			if worked := code == 0; worked != test.works {
				t.Errorf("ABI %d: %s: exit code %d", abi, test.line, code)
			}
		}
		sandbox.Close()
	}
}

func TestOlderKernelsReachTheBrokerAndNoOtherSocket(t *testing.T) {
	folder := t.TempDir()
	for _, network := range []string{"unix", "unixpacket"} {
		listener, err := net.Listen(network, filepath.Join(folder, network))
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
	}

	for _, test := range []struct {
		standIns, kind, socket string
		works                  bool
	}{
		{standIns: folder, kind: "SOCK_SEQPACKET", socket: "unixpacket", works: true},
		{standIns: folder, kind: "SOCK_SEQPACKET", socket: "unix"},
		{standIns: folder, kind: "SOCK_STREAM", socket: "unix"},
		{kind: "SOCK_SEQPACKET", socket: "unixpacket"},
	} {
		workspace := t.TempDir()
		sandbox := New(Spec{Workspaces: []string{workspace}, Temp: workspace, StandIns: test.standIns})
		sandbox.maxABI = abiUnixSockets - 1
		line := `perl -MSocket -e 'socket S, AF_UNIX, ` + test.kind + `, 0 and connect S, sockaddr_un(shift) or die' ` +
			filepath.Join(folder, test.socket)
		command := proc.Command{Argv: proc.Shell(line), Dir: workspace, Env: os.Environ()}
		process, err := sandbox.Start(command, proc.Files{})
		if err != nil {
			t.Fatal(err)
		}
		if worked := process.Wait() == 0; worked != test.works {
			t.Errorf("%+v: it worked: %t", test, worked)
		}
		sandbox.Close()
	}
}
