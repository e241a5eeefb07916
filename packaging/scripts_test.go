//go:build linux

// Package packaging holds the deb's AppArmor profile and scripts. Its tests run the scripts on a folder that
// stands for a machine, with a stand-in for the parser.
package packaging

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// machine is the root folder of one.
type machine string

const installedProfile = "etc/apparmor.d/bamboo"

// newMachine has the package's files, and a parser that logs its first argument and then runs a script.
func newMachine(t *testing.T, parser string) machine {
	t.Helper()
	m := machine(t.TempDir())
	profile, err := os.ReadFile("apparmor-profile")
	if err != nil {
		t.Fatal(err)
	}
	m.write(t, "usr/share/bamboo/apparmor/bamboo", string(profile))
	m.write(t, "sys/kernel/security/apparmor/profiles", "")
	m.write(t, "bin/apparmor_parser", "#!/bin/sh\necho \"$1\" >>\"$DPKG_ROOT/calls\"\n"+parser+"\n")
	return m
}

func (m machine) write(t *testing.T, name, content string) {
	t.Helper()
	path := filepath.Join(string(m), name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
}

// read returns nothing for a file that is missing.
func (m machine) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(string(m), name))
	return string(content)
}

func (m machine) run(t *testing.T, script, action string) string {
	t.Helper()
	command := exec.Command("sh", script, action)
	command.Env = []string{"DPKG_ROOT=" + string(m), "PATH=" + string(m) + "/bin:" + os.Getenv("PATH")}
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", script, action, err, output)
	}
	return string(output)
}

func TestTheProfileIsLoadedKeptOverAnUpgradeAndUnloaded(t *testing.T) {
	m := newMachine(t, "exit 0")

	m.run(t, "postinst", "configure")
	m.run(t, "postrm", "upgrade")
	if !strings.Contains(m.read(installedProfile), "userns,") {
		t.Error("the profile is not installed")
	}

	m.run(t, "postrm", "remove")
	m.run(t, "postrm", "purge")
	if m.read(installedProfile) != "" {
		t.Error("the profile is still installed")
	}
	if got := m.read("calls"); got != "--skip-kernel-load\n--replace\n--remove\n" {
		t.Errorf("the parser was called with:\n%s", got)
	}
}

func TestAParserThatRejectsTheProfileIsLeftWithoutIt(t *testing.T) {
	m := newMachine(t, "echo 'no such abi' >&2; exit 1")

	if output := m.run(t, "postinst", "configure"); output != "" {
		t.Errorf("the installation printed %q", output)
	}
	if m.read(installedProfile) != "" {
		t.Error("the profile is installed")
	}
}

func TestAKernelThatRefusesTheProfileDoesNotFailTheInstallation(t *testing.T) {
	m := newMachine(t, `[ "$1" = --skip-kernel-load ]`)

	if output := m.run(t, "postinst", "configure"); !strings.Contains(output, "could not be loaded") {
		t.Errorf("the installation printed %q", output)
	}
	m.run(t, "postrm", "remove")
}
