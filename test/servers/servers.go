// Package servers starts and reaches the processes that the live tests, the peer tests and the benchmarks have in
// common. All of them listen on the loopback alone.
package servers

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// FreePort returns a port of the loopback on which nothing listens.
func FreePort(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()

	_, port, err := net.SplitHostPort(listener.Addr().String())
	must(t, err)
	return port
}

// Start runs a server until the test ends, and returns once its port is open. A test that fails gets the end
// of the server's log.
func Start(t testing.TB, port string, cmd *exec.Cmd) {
	logFile, err := os.Create(filepath.Join(t.TempDir(), "log"))
	must(t, err)
	cmd.Stdout = logFile
	cmd.Stderr = logFile
	must(t, cmd.Start())

	t.Cleanup(func() {
		Stop(cmd)
		_ = logFile.Close()
		if t.Failed() {
			logged, _ := os.ReadFile(logFile.Name())
			t.Logf("%s:\n%s", cmd.Path, logged[max(len(logged)-3000, 0):])
		}
	})

	Await(t, cmd.Path, func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		if err != nil {
			return false
		}
		_ = conn.Close()
		return true
	})
}

// Stop interrupts a server, and kills it if it has not ended after ten seconds.
func Stop(cmd *exec.Cmd) {
	_ = cmd.Process.Signal(os.Interrupt)
	kill := time.AfterFunc(10*time.Second, func() { _ = cmd.Process.Kill() })
	defer kill.Stop()
	_ = cmd.Wait()
}

// Await returns once done is true, and fails the test after two minutes.
func Await(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(2 * time.Minute)
	for !done() {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// Succeed runs a command, which must exit 0, and returns all that it printed.
func Succeed(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
