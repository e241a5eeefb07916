//go:build linux && live

package main

import (
	"os/exec"
	"path/filepath"
	"testing"
)

func TestEachCheckFailsBeforeAndPassesAfterItsSolution(t *testing.T) {
	bamboo := filepath.Join(t.TempDir(), "bamboo")
	if out, err := exec.Command("go", "build", "-o", bamboo, "../../cmd/bamboo").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("XDG_DATA_HOME", t.TempDir())

	tasks, err := unpackAll(t.TempDir())
	if err != nil || len(tasks) != 20 {
		t.Fatalf("%d tasks, %v", len(tasks), err)
	}

	for _, task := range tasks {
		t.Run(task.ID, func(t *testing.T) {
			if err := task.run(bamboo, "check.sh"); err == nil {
				t.Error("the check passes before anything is done")
			}
			for _, script := range []string{"solution.sh", "check.sh"} {
				if err := task.run(bamboo, script); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}
