//go:build live

package live

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// cluster is a Temporal server, a client that has no key, and workers that share a scripted model.
type cluster struct {
	session
	model string

	mu    sync.Mutex
	asked map[string]int // by prompt
}

func startCluster(t *testing.T) *cluster {
	port := freePort(t)
	background(t, port, exec.Command(os.Getenv("TEMPORAL"), "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port))
	await(t, "the namespace", func() bool {
		return exec.Command(os.Getenv("TEMPORAL"), "workflow", "list", "--address", "127.0.0.1:"+port).Run() == nil
	})
	c := &cluster{session: session{t, t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "TEMPORAL_ADDRESS=127.0.0.1:" + port}}, asked: map[string]int{}}
	server := modeltest.Start(c.answer)
	t.Cleanup(server.Close)
	c.model = server.URL
	return c
}

// answer stalls the first time that it is told to, runs a command or sends a message if it is told to, and else says the last thing that it heard.
func (c *cluster) answer(r *modeltest.Request) (modeltest.Turn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	prompt, last := r.Texts("user")[0], r.Items[len(r.Items)-1].Text
	c.asked[prompt]++
	verb, rest, _ := strings.Cut(prompt, " ")
	switch {
	case verb == "stall" && c.asked[prompt] == 1:
		return modeltest.Turn{Text: "never", Cut: true, Stall: true}, nil
	case verb == "run" && last == prompt:
		turn := shell(rest)
		turn.Input = 100_000
		return turn, nil
	case verb == "tell" && last == prompt:
		return modeltest.Turn{Calls: []modeltest.Call{{Name: "message", Args: `{"to": "listener", "text": "psst"}`}}}, nil
	case verb == "listen" && !strings.Contains(r.String(), "psst"):
		return shell(fmt.Sprint("sleep 0.1; echo ", r.Number)), nil
	}
	return modeltest.Turn{Text: last}, nil
}

func (c *cluster) times(prompt string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.asked[prompt]
}

func (c *cluster) start(s session, args ...string) *exec.Cmd {
	cmd := s.command(args...)
	must(c.t, cmd.Start())
	c.t.Cleanup(func() { _ = cmd.Wait() })
	return cmd
}

func (c *cluster) worker(args ...string) *exec.Cmd {
	s := session{c.t, c.t.TempDir(), append(slices.Clone(c.env), "HOME="+c.t.TempDir(), "ANTHROPIC_API_KEY=scripted", "ANTHROPIC_BASE_URL="+c.model)}
	return c.start(s, append([]string{"worker"}, args...)...)
}

func (c *cluster) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(c.dir, name))
	return string(content)
}

func TestTemporalSurvivesAWorker(t *testing.T) {
	c := startCluster(t)
	rows := []string{`{"prompt": "stall row"}`}
	for i := 2; i <= 200; i++ {
		rows = append(rows, fmt.Sprintf(`{"prompt": "row %d"}`, i))
	}
	c.write("rows.jsonl", strings.Join(rows, "\n"))
	c.write("flow.yaml", `
steps:
  - {id: first, prompt: stall step}
  - {id: listener, needs: first, prompt: listen}
  - {id: teller, needs: first, prompt: tell}
  - {id: each, needs: listener, for_each: [a, b], run: "echo {{.item}} {{.steps.first.text}} {{.steps.listener.text}}"}`)
	doomed := c.worker()
	batch := c.start(c.session, "batch", "rows.jsonl", "--engine", "temporal", "--jobs", "8", "--out", "out.jsonl")
	flow := c.command("flow", "run", "flow.yaml", "--engine", "temporal")
	var answer strings.Builder
	flow.Stdout, flow.Stderr = &answer, t.Output()
	must(t, flow.Start())
	await(t, "the first worker to be busy", func() bool { return c.times("stall row")+c.times("stall step") == 2 })
	c.worker()
	await(t, "some rows", func() bool { return c.times("row 50") > 0 })
	must(t, doomed.Process.Kill())
	must(t, batch.Wait())
	must(t, flow.Wait())
	lines := gjson.Get(c.read("out.jsonl"), "..#.{id,text}").Array()
	for i, line := range lines {
		if want := gjson.Get(rows[i], "prompt").Str; line.Get("id").Int() != int64(i+1) || line.Get("text").Str != want {
			t.Errorf("line %d is %s", i+1, line.Raw)
		}
	}
	if len(lines) != 200 || c.times("stall row") != 2 {
		t.Errorf("%d lines, and %d tries at the stalled row", len(lines), c.times("stall row"))
	}
	inOrder(t, answer.String(), "a stall step A message from the agent teller: psst\nb ")
}

func TestTemporalCapsCancelsAndResumes(t *testing.T) {
	c := startCluster(t)
	shared := t.TempDir()
	c.worker("--deny", "shell(id *)", "--add-dir", shared)
	temporal := func(code int, args ...string) string { return c.expect(code, append(args, "--engine", "temporal")...) }

	c.write("rows.jsonl", `{"prompt": "run rm x"}`+"\n"+`{"prompt": "x", "cwd": ".."}`+"\n"+`{"prompt": "x", "verify": "id"}`+"\n"+`{"prompt": "`+strings.Repeat("x", 2e6)+`"}`)
	inOrder(t, temporal(1, "batch", "rows.jsonl", "--jobs", "1", "--permission-mode", "full"), "risky list", "outside its workspace", "shell(id *)", "Temporal carries")
	c.write("flow.yaml", `steps: [{id: a, for_each: [id], run: "{{.item}}"}]`)
	inOrder(t, temporal(1, "flow", "run", "flow.yaml"), "shell(id *)")

	c.expect(2, "batch", "rows.jsonl", "--engine", "temporal", "--hook", "preToolUse=exit 2")

	// Neither row passes the budget alone, and neither would end by itself.
	c.write("rows.jsonl", `{"prompt": "run sleep 600"}`+"\n"+`{"prompt": "run sleep 601"}`)
	inOrder(t, temporal(3, "batch", "rows.jsonl", "--max-total-tokens", "150000"), "--max-total-tokens", "--max-total-tokens")

	// A signal reaches the worker.
	c.write("rows.jsonl", `{"prompt": "stall here"}`)
	batch := c.start(c.session, "batch", "rows.jsonl", "--engine", "temporal", "--out", "stopped.jsonl")
	await(t, "the row", func() bool { return c.times("stall here") == 1 })
	must(t, batch.Process.Signal(os.Interrupt))
	if _ = batch.Wait(); batch.ProcessState.ExitCode() != 130 || gjson.Get(c.read("stopped.jsonl"), "session").Str == "" {
		t.Errorf("%v: %s", batch.ProcessState, c.read("stopped.jsonl"))
	}

	// A kill does not, and the task's result is there to be picked up.
	prompt := "run until test -e " + shared + "/go; do sleep 0.1; done"
	c.write("rows.jsonl", fmt.Sprintf(`{"prompt": %q}`, prompt))
	batch = c.start(c.session, "batch", "rows.jsonl", "--engine", "temporal", "--out", "killed.jsonl")
	await(t, "the row", func() bool { return c.times(prompt) == 1 })
	must(t, batch.Process.Kill())
	must(t, os.WriteFile(shared+"/go", nil, 0o600))
	await(t, "its end", func() bool { return c.times(prompt) == 2 })
	if temporal(0, "batch", "rows.jsonl", "--out", "killed.jsonl"); c.times(prompt) != 2 {
		t.Error("the row was paid for twice")
	}
}
