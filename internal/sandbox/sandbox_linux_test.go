package sandbox

import (
	"net"
	"os"
	"os/exec"
	"testing"

	"github.com/bamboo/bamboo/internal/proc"
)

// The launcher is told of an older Landlock than the kernel has, so seccomp must fill the gap.
func TestOlderKernelsHaveNoUnixSockets(t *testing.T) {
	if _, err := exec.LookPath("perl"); err != nil { // which git needs too
		t.Fatal(err)
	}
	workspace, outside := t.TempDir(), t.TempDir()
	t.Setenv("HOME", t.TempDir())
	l, err := net.Listen("unix", outside+"/sock")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	for abi := 1; abi < abiUnixSockets; abi++ {
		s := New(Spec{Workspaces: []string{workspace}, Temp: workspace})
		s.maxABI = abi
		for line, works := range map[string]bool{
			"echo a >file":                 true,
			"echo a >" + outside + "/file": false,
			`perl -MSocket -e 'socketpair A, B, AF_UNIX, SOCK_STREAM, 0 or die'`:                                             true,
			`perl -MSocket -e 'socketpair A, B, AF_UNIX, SOCK_DGRAM, 0 or die'`:                                              false,
			`perl -MSocket -e 'socket S, AF_UNIX, SOCK_STREAM, 0; connect S, sockaddr_un shift or die' ` + l.Addr().String(): false,
		} {
			p, err := s.Start(proc.Command{Argv: proc.Shell(line), Dir: workspace, Env: os.Environ()}, proc.Files{})
			if err != nil {
				t.Fatal(err)
			}
			if code := p.Wait(); (code == 0) != works {
				t.Errorf("ABI %d: %s: exit code %d", abi, line, code)
			}
		}
		s.Close()
	}
}
