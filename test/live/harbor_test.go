//go:build live

package live

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// harborCommand runs one of Harbor's programs, which then reports to nobody and downloads nothing.
func (w *workspace) harborCommand(program string, args ...string) string {
	w.t.Helper()
	adapter, err := filepath.Abs("../../bench/harbor")
	must(w.t, err)
	environment, err := filepath.Abs("harbor")
	must(w.t, err)

	cmd := exec.CommandContext(w.t.Context(), filepath.Join(requiredEnv(w.t, "HARBOR_VENV"), "bin", program), args...)
	cmd.Dir = w.dir
	cmd.Env = append([]string{
		"HARBOR_TELEMETRY=0",
		"LITELLM_LOCAL_MODEL_COST_MAP=True",
		"PYTHONPATH=" + adapter + ":" + environment,
		"BWRAP=" + requiredEnv(w.t, "BWRAP"),
	}, w.env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		w.t.Fatalf("%s %q: %v\n%s", program, args, err, out)
	}
	return string(out)
}

// validate gives a trajectory to Harbor's validator, which also looks for its images.
func (w *workspace) validate(name string) gjson.Result {
	w.t.Helper()
	w.harborCommand("python", "-m", "harbor.utils.trajectory_validator", name)
	return gjson.Parse(w.read(name))
}

// wantJSON compares the text of the value at each path.
func wantJSON(t *testing.T, document gjson.Result, want map[string]string) {
	t.Helper()
	for path, value := range want {
		if got := document.Get(path).String(); got != value {
			t.Errorf("%s is %.300q, want %q", path, got, value)
		}
	}
}

func (w *workspace) exportTrajectory(session ...string) gjson.Result {
	w.t.Helper()
	args := append([]string{"sessions", "export", "--format", "atif", "--image-dir", "images"}, session...)
	w.write("trajectory.json", w.expect(0, args...))
	return w.validate("trajectory.json")
}

func TestHarborValidatesASessionWithSubAgentsImagesAndAPause(t *testing.T) {
	var picture bytes.Buffer
	must(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))))
	w := newWorkspace(t, "extends: coder\nagents: {helper: {extends: coder, description: Helps}}",
		calling("file_read", `{"file_path": "dot.png"}`),
		calling("agent", `{"agent": "helper", "prompt": "Help."}`),
		modeltest.Turn{Text: "Helped."},
		shell("touch asked"),
	)
	w.write("dot.png", picture.String())
	w.expect(6, "run", "--attach", "dot.png", "--ask", "shell", "--on-ask", "pause", "go")

	wantJSON(t, w.exportTrajectory(), map[string]string{
		"steps.1.message.#(type==image).source.media_type":                       "image/png",
		"steps.2.observation.results.0.content.#(type==image).source.media_type": "image/png",
		"subagent_trajectories.0.steps.2.message":                                "Helped.",
		"steps.4.observation.results.0.extra.open":                               "waiting_for_approval",
	})
}

// The sample has a compaction, an image, an undo and a kill.
func TestHarborValidatesAReleasedJournal(t *testing.T) {
	w := newBareWorkspace(t)
	must(t, os.CopyFS(filepath.Join(w.dir, "data", "bamboo"), os.DirFS("../../testdata/data-v1")))
	w.setenv("XDG_DATA_HOME", filepath.Join(w.dir, "data"))
	wantJSON(t, w.exportTrajectory("v1"), map[string]string{"session_id": "v1"})
}

// harborInstruction would do harm, or be changed, if a shell or a parser of flags or commands read it.
const harborInstruction = "/app --help '\"; touch /app/injected; $(touch /app/injected) " +
	"`touch /app/injected` é\nEOF\nGo."

// runHarborTask has Harbor run the adapter on a task that passes if check does. It returns the trial's result and
// the trajectory.
func runHarborTask(w *workspace, timeoutSeconds int, check string) (result, trajectory gjson.Result) {
	w.t.Helper()
	w.write("task/instruction.md", harborInstruction)
	w.write("task/task.toml", fmt.Sprintf("version = \"1.0\"\n[agent]\ntimeout_sec = %d\n", timeoutSeconds))
	w.write("task/environment/Dockerfile", "FROM scratch\n")
	w.write("task/tests/test.sh", "#!/bin/bash\n"+
		"if [ ! -e /app/injected ] && "+check+"; then echo 1; else echo 0; fi >/logs/verifier/reward.txt\n")
	w.setenv("OPENAI_API_KEY", "for-another-provider")

	out := w.harborCommand("harbor", "run", "-p", "task", "-o", "jobs", "--job-name", "job",
		"-a", "bamboo_agent:Bamboo", "-e", "bubblewrap:Bubblewrap", "-m", "anthropic/claude-sonnet-5-6",
		"--ak", "binary="+binary, "--ak", "flags=--append-system-prompt 'Two words.'")
	trials, _ := filepath.Glob(filepath.Join(w.dir, "jobs", "job", "task__*"))
	if len(trials) != 1 {
		w.t.Fatalf("the trials are %q\n%s", trials, out)
	}
	trial := strings.TrimPrefix(trials[0], w.dir+"/")
	result = gjson.Parse(w.read(trial + "/result.json"))
	if result.Get("verifier_result.rewards.reward").Num != 1 {
		w.t.Fatalf("the task did not pass: %s\n%s", result.Get("exception_info"), w.read(trial+"/trial.log"))
	}
	return result, w.validate(trial + "/agent/trajectory.json")
}

func counted(turn modeltest.Turn) modeltest.Turn {
	turn.Input = 3000
	turn.Cached = 2000
	turn.Output = 10
	return turn
}

func TestHarborRunsATask(t *testing.T) {
	// The service must outlive bamboo to answer the check.
	const service = `setsid -f timeout 120 sh -c 'until [ -e ping ]; do sleep 0.1; done; touch pong' >/dev/null 2>&1`
	const check = `touch /app/ping && timeout 30 sh -c 'until [ -e /app/pong ]; do sleep 0.1; done'`
	w := newScriptedWorkspace(t,
		counted(shell(service+`; grep -c for-another-provider /proc/$PPID/environ || true`)),
		counted(modeltest.Turn{Text: "Done."}),
	)
	result, trajectory := runHarborTask(w, 300, check)

	wantJSON(t, result, map[string]string{
		"exception_info":               "",
		"agent_info.name":              "bamboo",
		"agent_info.version":           trajectory.Get("agent.version").Str,
		"agent_result.n_input_tokens":  "6000",
		"agent_result.n_cache_tokens":  "4000",
		"agent_result.n_output_tokens": "20",
		"agent_result.cost_usd":        "0.0046",
	})
	wantJSON(t, trajectory, map[string]string{
		`steps.#(message%"*Two words.*").source`: "system",
		"steps.1.message":                        harborInstruction,
		"steps.2.observation.results.0.content":  "0\n",
	})
}

func TestHarborKeepsTheCountsOfARunThatFails(t *testing.T) {
	w := newScriptedWorkspace(t, counted(shell("touch made")), counted(calling("give_up", `{"reason": "No."}`)))
	result, trajectory := runHarborTask(w, 300, "[ -e /app/made ]")

	wantJSON(t, result, map[string]string{
		"exception_info.exception_type": "NonZeroAgentExitCodeError",
		"agent_result.n_input_tokens":   "6000",
	})
	wantJSON(t, trajectory, map[string]string{"extra.turns.0.stop_reason": "gave_up"})
}

func TestHarborStopsARunWhoseTimeIsUp(t *testing.T) {
	w := newScriptedWorkspace(t, counted(shell("sleep 100")))
	result, trajectory := runHarborTask(w, 10, `! kill -0 "$(cat /logs/agent/pid)"`)

	wantJSON(t, result, map[string]string{
		"exception_info.exception_type": "AgentTimeoutError",
		"agent_result.n_input_tokens":   "3000",
	})
	wantJSON(t, trajectory, map[string]string{"extra.turns.0.status": "interrupted"})
}
