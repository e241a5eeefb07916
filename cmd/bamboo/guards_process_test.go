//go:build unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func (c *cell) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(c.t.Context(), program, args...)
	cmd.Dir = c.workspace
	cmd.Env = c.env
	return cmd
}

// start starts the process under test, with the cell's flags after the arguments. Its output goes
// to files, so that it can be read while the process runs.
func (c *cell) start(program string, args ...string) {
	stdout, err := os.Create(filepath.Join(c.workspace, stdoutFile))
	must(c.t, err)
	defer stdout.Close()
	stderr, err := os.Create(filepath.Join(c.workspace, stderrFile))
	must(c.t, err)
	defer stderr.Close()
	defer c.inputReader.Close()

	c.process = c.command(program, slices.Concat(args, c.flags)...)
	c.process.Stdin = c.inputReader
	c.process.Stdout = stdout
	c.process.Stderr = stderr
	must(c.t, c.process.Start())

	c.background.Go(func() {
		_ = c.process.Wait() // The exit code is part of the outcome.
		close(c.exited)
	})
	c.t.Cleanup(c.background.Wait)
}

// runToEnd runs a bamboo command that must succeed, and returns its standard output.
func (c *cell) runToEnd(args ...string) string {
	var stderr strings.Builder
	cmd := c.command("bamboo", args...)
	cmd.Stderr = &stderr

	stdout, err := cmd.Output()
	if err != nil {
		c.t.Fatalf("bamboo %q: %v: %s", args, err, stderr.String())
	}
	return string(stdout)
}

// send writes a line to bamboo. If bamboo has exited the line is lost, and the outcome says why.
func (c *cell) send(line string) {
	fmt.Fprintln(c.input, line)
}

func (c *cell) closeInput() {
	_ = c.input.Close() // It may be closed already.
}

// waitUntil also returns when bamboo exits, after which nothing more will happen.
func (c *cell) waitUntil(done func() bool) {
	if err := eventually(func() bool { return c.hasExited() || done() }); err != nil {
		c.t.Error(err)
	}
}

func (c *cell) hasExited() bool {
	select {
	case <-c.exited:
		return true
	default:
		return false
	}
}

func (c *cell) stdout() string {
	return c.readFile(stdoutFile)
}

func (c *cell) transcript() string {
	return fmt.Sprintf("stdout:\n%s\nstderr:\n%s", c.stdout(), c.readFile(stderrFile))
}

func (c *cell) writeFile(name, content string) {
	writeWithFolders(c.t, filepath.Join(c.workspace, name), content)
}

func writeWithFolders(t testing.TB, path, content string) {
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
}

// readFile returns nothing for a file that is not there.
func (c *cell) readFile(name string) string {
	content, _ := os.ReadFile(filepath.Join(c.workspace, name))
	return string(content)
}
