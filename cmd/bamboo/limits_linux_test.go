package main

import (
	"fmt"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// hold is a line that keeps so many megabytes in memory until it is killed, or for 20 seconds.
func hold(megabytes int) string {
	return fmt.Sprintf(`perl -e '$held .= "x" x 1e6 for 1..%d; sleep 20'`, megabytes)
}

func TestLimitsOnCommands(t *testing.T) {
	t.Parallel()

	const (
		memory    = "limit of 80 MB of memory (--max-memory)"
		processes = "limit of 20 (--max-processes)"
	)
	killed := map[string]string{
		hold(120): memory,
		"for i in 1 2 3 4; do " + hold(30) + " & done; wait":   memory,
		"setsid -w " + hold(120) + "; true":                    memory,
		"set -m; for i in $(seq 30); do sleep 20 & done; wait": processes,
	}
	spared := []string{
		// Address space that is only reserved, pages that forks share, and threads do not count.
		`python3 -c 'import mmap, time; space = mmap.mmap(-1, 8 << 30, prot=0); time.sleep(0.2)'`,
		`python3 -c 'import os, time; held = b"x" * 40000000; os.fork(); os.fork(); time.sleep(0.2)'`,
		`python3 -c 'import threading
for _ in range(30): threading.Timer(0.2, int).start()'`,
		`for i in $(seq 50); do sleep 0.002; done`,
		`bamboo version`,
	}

	for name, asRoot := range map[string]bool{"root": true, "user": false} {
		for _, sandbox := range []string{"auto", "none"} {
			t.Run(name+"/"+sandbox, func(t *testing.T) {
				m := newMachine(t, "nothing", asRoot)
				var lines []string
				for line := range killed {
					lines = append(lines, line)
				}
				flags := []string{"--sandbox", sandbox, "--max-memory", "80MB", "--max-processes", "20"}
				failures := m.failuresOf(flags, append(lines, spared...)...)

				for line, limit := range killed {
					includes(t, failures[line], "the command was killed", limit)
				}
				for _, line := range spared {
					if output, failed := failures[line]; failed {
						t.Errorf("%s should work: %s", line, output)
					}
				}
			})
		}
	}
}

func TestAMemoryLimitLetsNodeRun(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	call := `{"language": "node", "code": "setTimeout(() => console.log(6 * 7), 200)"}`
	includes(t, r.expect(0, "tools", "call", "code_exec", call, "--max-memory", "100MB", "--max-processes", "3"), "42")
}

func TestWhoIsToldOfALimit(t *testing.T) {
	t.Parallel()

	t.Run("a command that was left in the background", func(t *testing.T) {
		r := newRig(t, shell("bash leave.sh"), shell("bash outlast.sh"), modeltest.Turn{Text: "Done"})
		r.write("leave.sh", "(until [ -e go ]; do sleep 0.01; done; exec "+hold(60)+") >/dev/null & echo $! >pid")
		r.write("outlast.sh", "touch go; while grep -qs RssAnon /proc/$(cat pid)/status; do sleep 0.01; done")
		r.env = append(r.env, "BAMBOO_MAX_MEMORY=40MB")

		const told = "`bash leave.sh` was killed: it used more than the limit of 40 MB of memory (--max-memory)"
		includes(t, r.expect(0, "run", "go"), told)
		includes(t, r.lastRequest(), told)
	})

	t.Run("a flow's step", func(t *testing.T) {
		r := newRig(t)
		r.write("flow.yaml", "steps: [{id: a, run: 'for i in $(seq 20); do sleep 20 & done; wait'}]")
		includes(t, r.expect(1, "flow", "run", "flow.yaml", "--max-processes", "5"), "limit of 5 (--max-processes)")
	})

	t.Run("a size with no unit", func(t *testing.T) {
		includes(t, newRig(t).expect(2, "run", "go", "--max-memory", "512"), "--max-memory", "give a unit")
	})
}
