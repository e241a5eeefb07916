package main

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"
)

// spill has a run in the machine's workspace cut a result, and returns the file that holds all of it. The run's next
// command must be able to read that, though the sandbox was set up before there was such a file.
func (m *machine) spill() string {
	m.t.Helper()
	calls := m.callsOf(nil, "seq 50000", "grep -rx 25000 ~/.cache/bamboo/output/*/*.txt")
	includes(m.t, calls[1].Output, "25000")

	match := regexp.MustCompile(`search them in ([^\]]+)\]`).FindStringSubmatch(m.lastRequest())
	if match == nil {
		m.t.Fatalf("no file is named in %s", m.lastRequest())
	}
	return match[1]
}

func (m *machine) readExitCode(path string) int {
	cmd := m.command("tools", "call", "file_read", `{"file_path": "`+path+`"}`)
	must(m.t, cmd.Start())
	return awaitExitCode(cmd)
}

func TestLongResultsAreClosedToOtherProjects(t *testing.T) {
	t.Parallel()
	for user, asRoot := range map[string]bool{"root": true, "user": false} {
		for _, lacks := range []string{"nothing", "namespaces"} {
			t.Run(user+" without "+lacks, func(t *testing.T) {
				m := newMachine(t, lacks, asRoot)
				own := m.spill()
				// Earlier versions kept every project's in the one folder.
				earlier := filepath.Join(filepath.Dir(filepath.Dir(own)), "0123456789abcdef.txt")
				must(t, os.WriteFile(earlier, []byte("earlier"), 0o644))

				m.check(confinement{
					work:    []string{"cat " + own},
					stopped: []string{"cat " + earlier, "echo >>" + own},
				})
				if code := m.readExitCode(own); code != 0 {
					t.Errorf("reading the project's own gives exit code %d", code)
				}

				m.dir = m.root + "/added"
				m.check(confinement{stopped: []string{"cat " + own, "cat " + earlier}})
				for _, path := range []string{own, earlier} {
					if code := m.readExitCode(path); code != 4 {
						t.Errorf("reading %s from another project gives exit code %d, want 4", path, code)
					}
				}
			})
		}
	}
}

func TestOldLongResultsOfEveryProjectAreRemoved(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "nothing", os.Getuid() == 0)
	old := m.spill()
	longAgo := time.Now().Add(-8 * 24 * time.Hour)
	must(t, os.Chtimes(old, longAgo, longAgo))
	must(t, os.Chtimes(filepath.Dir(old), longAgo, longAgo))

	m.dir = m.root + "/added"
	m.spill()
	if _, err := os.Stat(filepath.Dir(old)); err == nil {
		t.Errorf("the folder of %s is still there", old)
	}
}
