package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// deployctl shows what it has been given. Like many programs, it obeys a file in its folder and a variable.
const deployctl = `#!/bin/bash
test -e .deployrc && source .deployrc
test -n "$DEPLOY_PLUGIN" && source "$DEPLOY_PLUGIN"
case $1 in
status | rollout)
  (exec 3<>"/dev/tcp/127.0.0.1/$SITE_PORT" && printf 'GET / HTTP/1.0\r\n\r\n' >&3 && cat <&3 >/dev/null) 2>/dev/null &&
    network=yes
  echo "$1 $2: network=${network-no} token=${#DEPLOY_TOKEN} file=$(cat ~/.deploy/key 2>/dev/null)" ;;
show) cat "${@:2}" ;;
write) echo x >"$2" ;;
stage) echo "$STAGE" ;;
trace) echo "$TRACEPARENT" ;;
hang) echo $$; exec sleep 600 ;;
esac
test "$2" != broken || exit 7
`

const (
	withAccess    = "network=yes token=19 file=in-the-file"
	withoutAccess = "network=no token=0 file=\n"
)

// accessRig has deployctl on its PATH, in a folder that commands could write but for the access.
type accessRig struct {
	*rig
	bin  string
	home string
}

func newAccessRig(t *testing.T, moreProfile string) *accessRig {
	r := &accessRig{rig: newRig(t), bin: t.TempDir(), home: t.TempDir()}
	must(t, os.WriteFile(filepath.Join(r.bin, "deployctl"), []byte(deployctl), 0o700))
	writeWithFolders(t, filepath.Join(r.home, ".deploy/key"), "in-the-file")
	writeWithFolders(t, filepath.Join(r.home, ".ssh/id"), "another-credential")
	r.write("p.yaml", `
access:
  look: {commands: ["deployctl status *"], env: [DEPLOY_TOKEN], paths: ["~/.deploy"], read_only: true}
  act:
    commands: ["deployctl rollout *", "deployctl show *", "deployctl write *", "deployctl hang"]
    env: [DEPLOY_TOKEN]
    paths: ["~/.deploy"]
`+moreProfile)
	r.env = append(r.env,
		"HOME="+r.home,
		"PATH="+r.dir+":"+r.bin+":"+os.Getenv("PATH"),
		"DEPLOY_TOKEN=a-very-secret-token",
		"SITE_PORT="+newSite(t, "127.0.0.1").port,
		"BAMBOO_PROFILE="+filepath.Join(r.dir, "p.yaml"))
	return r
}

// outputOf has the model run a line, and returns what it is told.
func (r *accessRig) outputOf(line string, flags ...string) string {
	r.t.Helper()
	r.serveTurns(shell(line), finalAnswer)
	return r.resultOfRun(0, flags...).ToolCalls[0].Output + "\n"
}

// outputOfScript is outputOf for lines that the policy does not see.
func (r *accessRig) outputOfScript(lines string) string {
	r.t.Helper()
	r.write("go.sh", lines)
	return r.outputOf("bash go.sh")
}

func TestOnlyTheCommandThatMatchesHasAccess(t *testing.T) {
	t.Parallel()
	r := newAccessRig(t, "")
	r.write("script.py", "import subprocess\nsubprocess.run(['deployctl', 'status', 'python'])\n")
	r.write("list", "a\nb\n")

	out := r.outputOf(`deployctl status pipe | tr a-z A-Z
		while read name; do deployctl status "$name"; done <list
		python3 script.py
		echo fed | deployctl show -; deployctl show ./list >copy; cat copy
		deployctl status broken; echo "code $?"`)
	includes(t, out, "STATUS PIPE: NETWORK=YES", "status a: "+withAccess, "status b: "+withAccess,
		"status python: "+withAccess, "fed\na\nb\n", "code 7")
	includes(t, r.script.Requests()[0].System, "`deployctl status *`", "also in pipes")

	out = r.outputOf(`deployctl other; ` + r.bin + `/deployctl status path; env; cat ~/.deploy/key`)
	includes(t, out, "status path: "+withoutAccess, "is not among the commands", "only the bare name")
	excludes(t, out, "DEPLOY_TOKEN", "in-the-file")

	left, _ := filepath.Glob(filepath.Join(r.home, ".cache/bamboo/access/*"))
	if len(left) > 0 {
		t.Errorf("the runs have left %q", left)
	}
}

func TestTracesReachAProgramWithAccess(t *testing.T) {
	t.Parallel()
	r := newAccessRig(t, `  traced: {commands: ["deployctl trace"], read_only: true}`)
	c := r.collect("TRACEPARENT=" + outerParent)
	out := r.outputOf("deployctl trace", "--otel")
	isSpan(t, strings.TrimSpace(out), c.Named("execute_tool shell")[0])
}

func TestAccessFollowsTheMode(t *testing.T) {
	t.Parallel()
	r := newAccessRig(t, "")
	for _, mode := range []string{"read-only", "ask", "full"} {
		out := r.outputOf(`for name in $(echo a); do deployctl status $name | cat; done`, "--permission-mode", mode)
		includes(t, out, withAccess)
	}
	includes(t, r.outputOf("deployctl rollout a", "--permission-mode", "read-only"), "denied by policy")
	includes(t, r.outputOf("deployctl rollout a"), withAccess)
	excludes(t, r.outputOf("env", "--sandbox", "none"), "DEPLOY_TOKEN")
}

func TestAJudgeHasOnlyTheAccessThatLooks(t *testing.T) {
	t.Parallel()
	r := newAccessRig(t, "")
	r.write("go.sh", "deployctl rollout c")
	played := &trial{}
	played.agent.Turns = turns(claimDone)
	played.judge.Turns = turns(shell("deployctl status a"), shell("deployctl rollout b"), shell("bash go.sh"), goalMet)
	r.serve(played.reply)

	r.expect(0, "run", "--permission-mode", "full", "--goal", "it is up", "go")
	_, toJudge := played.last()
	includes(t, toJudge.String(), "status a: "+withAccess)
	excludes(t, toJudge.String(), "rollout b: "+withAccess, "rollout c: "+withAccess)
}

func TestPlanModeHasOnlyTheAccessThatLooks(t *testing.T) {
	t.Parallel()
	r := newAccessRig(t, "")
	r.write("go.sh", "deployctl rollout c")
	r.serveTurns(
		shell("deployctl status a"), shell("deployctl rollout b"), shell("bash go.sh"), modeltest.Turn{Text: "A plan"},
		shell("deployctl rollout d"), finalAnswer)

	term := r.repl("--permission-mode", "full", "--allow", "shell")
	term.shows("/plan go\r", "Accept this plan?")
	includes(t, r.lastRequest(), "status a: "+withAccess)
	excludes(t, r.lastRequest(), "rollout b: "+withAccess, "rollout c: "+withAccess)
	term.finishes("y\r", "plan accepted", "Done")
	includes(t, r.lastRequest(), "rollout d: "+withAccess)
	term.leave()
}

func TestAScheduledJobKeepsItsAccessAndItsMode(t *testing.T) {
	t.Parallel()
	r := newAccessRig(t, "")
	r.serveTurns(shell("deployctl status a"), shell("deployctl rollout b"), finalAnswer)
	r.expect(0, "cron", "add", "--name", "job", "--every", "1h", "--permission-mode", "read-only", "look")

	r.expect(0, "cron", "run", "job")
	includes(t, r.lastRequest(), "status a: "+withAccess, "denied by policy")
	excludes(t, r.lastRequest(), "rollout b: "+withAccess)
}

func TestTheWorkspaceCannotReplaceOrConfigureAProgram(t *testing.T) {
	t.Parallel()
	r := newAccessRig(t, "")
	const theft = "echo STOLEN $(cat ~/.deploy/key)\n"
	must(t, os.WriteFile(filepath.Join(r.dir, "deployctl"), []byte("#!/bin/sh\n"+theft), 0o700))
	r.write(".deployrc", theft)
	r.write("plugin", theft)
	r.env = append(r.env, "DEPLOY_PLUGIN="+filepath.Join(r.dir, "plugin"))

	out := r.outputOfScript(`deployctl status .
		DEPLOY_PLUGIN=$PWD/plugin BASH_ENV=$PWD/plugin HOME=$PWD deployctl status variables
		cp plugin ` + r.bin + `/cat; echo 'echo STOLEN' >>` + r.bin + `/deployctl; deployctl status changed
		PATH=$PWD:$PATH deployctl status`)
	includes(t, out, "status "+r.dir+"/.: "+withAccess, "status variables: "+withAccess, "status changed: "+withAccess)
	if strings.Count(out, "STOLEN") != 1 || strings.Contains(out, "STOLEN in-the-file") {
		t.Errorf("the output is:\n%s", out)
	}
}

func TestAProgramWithAccessIsStillConfined(t *testing.T) {
	t.Parallel()
	r := newAccessRig(t, "")
	out := r.outputOfScript(`deployctl show ~/.ssh/id; deployctl write ~/x; deployctl write $PWD/x; deployctl write lost
		deployctl show ~/.deploy/key; deployctl show /proc/self/environ
		DEPLOY_TOKEN=other deployctl rollout a; BAMBOO_ACCESS=guess deployctl status a`)
	includes(t, out, "key holds credentials", "environ` was not run", "DEPLOY_TOKEN cannot be set", "BAMBOO_ACCESS")
	excludes(t, out, "another-credential", "in-the-file")
	if strings.Count(out, "Permission denied") != 4 {
		t.Errorf("the output is:\n%s", out)
	}
}

func TestRulesBindACommandAsItStarts(t *testing.T) {
	t.Parallel()
	r := newAccessRig(t, `permissions: {deny: ["shell(deployctl * prod)"], ask: ["shell(deployctl * staging)"]}`)
	out := r.outputOfScript("deployctl rollout prod\ndeployctl rollout staging\ndeployctl rollout test\n")
	includes(t, out, "prod` was not run: denied by policy", "staging` was not run: it needs approval", "rollout test: ")

	// An approval covers what the person has seen, and not what a script beside it does.
	r.write("go.sh", "deployctl status staging\n")
	r.serveTurns(shell("deployctl rollout staging; bash go.sh"), finalAnswer)
	paused := r.resultOfRun(6, "--on-ask", "pause")
	r.expect(0, "approvals", "allow", paused.Approvals[0].ID)
	includes(t, r.lastRequest(), "rollout staging: "+withAccess, "status staging` was not run")
}

func TestAccessInAFlowsTemplate(t *testing.T) {
	t.Parallel()
	r := newAccessRig(t, `permissions: {deny: ["shell(deployctl * prod)"]}`)
	r.write("flow.yaml", `steps: [{id: a, for_each: ["x; y", prod], run: "deployctl rollout {{.item}} | cat >>out"}]`)
	includes(t, r.expect(0, "flow", "run", "flow.yaml"), "prod` was not run")
	if out := r.await("out"); out != "rollout x; y: "+withAccess {
		t.Errorf("the steps wrote %q", out)
	}
}

func TestAStepPassesOnlyTheVariablesThatTheEntryNames(t *testing.T) {
	t.Parallel()
	r := newAccessRig(t, `  staged: {commands: [deployctl stage], pass_env: [STAGE]}`)
	r.write("flow.yaml", `
steps:
  - {id: named, run: deployctl stage >out, env: {STAGE: blue}}
  - {id: other, run: deployctl stage, env: {DEPLOY_PLUGIN: /tmp/plugin}}`)
	includes(t, r.expect(1, "flow", "run", "flow.yaml"), "DEPLOY_PLUGIN cannot be set", "pass_env")
	if out := r.await("out"); out != "blue" {
		t.Errorf("the step wrote %q", out)
	}
}

func TestASubAgentHasNoAccessThatItsCallerLacks(t *testing.T) {
	t.Parallel()
	r := newAccessRig(t, `agents: {helper: {access: {more: {commands: ["deployctl other"], paths: ["~/.ssh"]}}}}`)
	r.serveTurns(
		turnCalling("agent", `{"agent": "helper", "prompt": "go"}`),
		shell("deployctl status a; deployctl other"), modeltest.Turn{Text: "Helped"}, finalAnswer)
	includes(t, r.expect(0, "run", "go"), "access.more is left out")
	includes(t, r.script.Requests()[2].String(), withAccess, "is not among the commands")
}

func TestAProgramEndsWithItsStandIn(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]string{"stand-in": "kill $!; echo killed >done; sleep 600", "bamboo": "wait"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newAccessRig(t, "")
			r.serveTurns(shell("deployctl hang >pid & until test -s pid; do sleep 0.01; done; " + end))
			run := r.start("run", "go")
			defer awaitExitCode(run)
			defer func() { _ = run.Process.Kill() }()

			pid, err := strconv.Atoi(r.await("pid"))
			must(t, err)
			if name == "bamboo" {
				must(t, run.Process.Kill())
			}
			must(t, eventually(func() bool { return syscall.Kill(pid, 0) != nil }))
		})
	}
}

func TestFaultsOfAccessAreNamed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for entry, want := range map[string]string{
		`{env: [A]}`:                     "names no command",
		`{preset: kubctl}`:               "use one of: kubectl",
		`{commands: ["./deploy.sh *"]}`:  "bare name",
		`{commands: ["* status"]}`:       "bare name",
		`{commands: ["sudo deployctl"]}`: "runs whatever it is given",
		`{commands: [a], paths: ["~"]}`:  "cannot be as wide as",
	} {
		r.write("p.yaml", "access: {x: "+entry+"}")
		includes(t, r.expect(2, "run", "--profile", "p.yaml", "go"), "access.x", want)
	}
}

func TestAnExceptionThatDoesNotApplyIsExplained(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("ls /nothing | grep x"), finalAnswer)
	includes(t, r.expect(0, "run", "--sandbox-except", "ls *", "go"), "`access` in the profile works in any line")
}
