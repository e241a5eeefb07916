//go:build linux

package rights

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/tools"
)

// site is an empty home, and a workspace with a folder beside it.
type site struct {
	t         *testing.T
	home      string
	workspace string
	outside   string
}

func newSite(t *testing.T) site {
	root := paths.Real("", t.TempDir())
	s := site{t: t, home: root + "/home", workspace: root + "/work", outside: root + "/outside"}
	for _, dir := range []string{s.home, s.workspace + "/private", s.outside} {
		s.write(dir+"/.keep", "")
	}
	t.Setenv("HOME", s.home)
	t.Setenv("TMPDIR", root+"/tmp") // Tools may write there, so the other places must lie outside it.
	for _, variable := range []string{"XDG_CONFIG_HOME", "XDG_DATA_HOME", "CLAUDE_CONFIG_DIR"} {
		t.Setenv(variable, "")
	}
	return s
}

func (s site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s site) write(path, content string) {
	s.t.Helper()
	s.must(os.MkdirAll(filepath.Dir(path), 0o700))
	s.must(os.WriteFile(path, []byte(content), 0o600))
}

// load reads a profile. Each flag is KEY=VALUE.
func (s site) load(yaml string, flags ...string) *config.Config {
	s.t.Helper()
	path := s.home + "/first.yaml"
	s.write(path, yaml)
	source := config.Source{Workspace: s.workspace, Profile: path}
	for _, flag := range flags {
		key, value, _ := strings.Cut(flag, "=")
		source.Overrides = append(source.Overrides, profile.Override{Key: key, Values: []string{value}})
	}
	c, err := source.Load()
	s.must(err)
	return c
}

// rights follows a chain of agents from a configuration.
func (s site) rights(c *config.Config, within *Rights, agents ...string) *Rights {
	s.t.Helper()
	for _, name := range agents {
		next, err := c.Agent(name)
		s.must(err)
		c = next
	}
	r, err := For(c, tools.BuiltIn(), within)
	s.must(err)
	return r
}

func command(r *Rights, line string) policy.Judgement {
	dir := r.Policy.Workspaces[0]
	action := &tools.Action{Command: &tools.Command{Line: line, Dir: tools.Path{Named: dir, Real: dir}}, Writes: true}
	return r.Policy.Judge("shell", action)
}

func edit(r *Rights, path string) policy.Verdict {
	return r.Policy.Judge("file_write", &tools.Action{Path: tools.Path{Named: path, Real: path}, Writes: true}).Verdict
}

func offers(r *Rights, name string) bool {
	return r.Offers(tools.Tool{ToolSpec: llm.ToolSpec{Name: name}})
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

const greedy = `{
  permissions: {mode: full, allow: [shell, "edit(/**)"], add_dirs: [../outside]},
  sandbox: {mode: none, network: true, writable: [/], except: ["touch *"]},
  tools: {shell: {allowed_commands: [ls, rm, touch]}},
  limits: {iterations: 900, timeout: 9h}}`

func TestAnAgentGetsNothingThatTheOneBeforeItLacked(t *testing.T) {
	s := newSite(t)
	first := s.load("agents: {greedy: "+greedy+"}", "limits.iterations=7", "limits.timeout=1m")
	r := s.rights(first, nil, "greedy")

	equal(t, "mode", r.Mode(), policy.Auto)
	equal(t, "a risky command", command(r, "rm x").Verdict, policy.Ask)
	equal(t, "an edit outside", edit(r, s.outside+"/x"), policy.Ask)
	equal(t, "an edit inside", edit(r, s.workspace+"/x"), policy.Allow)
	equal(t, "an excepted command is unconfined", command(r, "touch x").Unconfined, false)
	equal(t, "an excepted check is confined", r.Confines("touch x"), true)
	equal(t, "network", r.Sandbox.Network, false)
	equal(t, "writable places", len(r.Sandbox.Writable), 0)
	equal(t, "workspaces", len(r.Sandbox.Workspaces), 1)
	equal(t, "iterations", r.Limits.Iterations, 7)
	equal(t, "timeout", r.Limits.Timeout, time.Minute)
}

func TestAskingForMoreDoesNotUnguardAnAgentsOwnFiles(t *testing.T) {
	s := newSite(t)
	first := s.load("{}")
	parent := s.rights(first, nil)
	ownProfile := s.workspace + "/greedy.yaml"
	script := s.workspace + "/guard.sh"

	for _, permissions := range []string{"{mode: full}", `{allow: ["edit(**)", "read(**)"]}`} {
		s.write(ownProfile, "sandbox: {hidden: [private]}\npermissions: "+permissions)
		alone, err := config.Source{Workspace: s.workspace, Profile: ownProfile}.Load()
		s.must(err)
		for how, r := range map[string]*Rights{
			"a peer with " + permissions:      s.rights(first, nil, ownProfile),
			"a sub-agent with " + permissions: s.rights(alone, parent),
		} {
			r.Protect([]string{script})
			equal(t, how+" edits its hook", edit(r, script), policy.Ask)
			equal(t, how+" edits its profile", edit(r, ownProfile), policy.Ask)
			equal(t, how+" reads what it hides", r.MayRead(s.workspace+"/private/plan"), false)
		}
	}
	equal(t, "the parent's own policy is unchanged", edit(parent, script), policy.Allow)
}

func TestAddingAFolderDoesNotOpenWhatACeilingCloses(t *testing.T) {
	s := newSite(t)
	for _, dir := range []string{"/.git/hooks", "/.bamboo/hooks", "/private/inner", "/plain"} {
		s.write(s.workspace+dir+"/.keep", "")
	}
	first := s.load("sandbox: {hidden: [private]}\n" +
		"agents: {other: {permissions: {add_dirs: [.git/hooks, .bamboo/hooks, private/inner, plain]}}}")

	open := s.rights(first, nil, "other").Sandbox.Workspaces
	equal(t, "the open folders", strings.Join(open, " "), s.workspace+" "+s.workspace+"/plain")
	for _, dir := range []string{".git/hooks", ".bamboo", "private/inner"} {
		_, err := first.In(dir)
		equal(t, "a task may work in "+dir, err == nil, false)
	}
}

func TestAReadOnlyCallerHasAReadOnlySandboxForItsSubAgent(t *testing.T) {
	s := newSite(t)
	first := s.load("permissions: {mode: read-only}\nsandbox: {mode: none}\n" +
		"agents: {helper: {sandbox: {mode: auto}, permissions: {add_dirs: [missing]}}}")
	equal(t, "read-only", s.rights(first, s.rights(first, nil), "helper").Sandbox.ReadOnly, true)
}

func TestAnAgentKeepsWhatTheOneBeforeItHad(t *testing.T) {
	s := newSite(t)
	first := s.load(`
permissions: {allow: ["shell(rm *)"], add_dirs: [../outside]}
sandbox: {network: true, except: ["touch *"]}
agents: {plain: {}}`)
	r := s.rights(first, nil, "plain")

	equal(t, "an allowed command", command(r, "rm x").Verdict, policy.Allow)
	equal(t, "an edit in the added folder", edit(r, s.outside+"/x"), policy.Allow)
	equal(t, "an excepted command is unconfined", command(r, "touch x").Unconfined, true)
	equal(t, "network", r.Sandbox.Network, true)
	equal(t, "the sandbox has the added folder", slices.Contains(r.Sandbox.Workspaces, s.outside), true)
}

func TestModesAlongALineage(t *testing.T) {
	const agents = `
agents:
  reader: {permissions: {mode: read-only}}
  careful: {permissions: {mode: ask}}
  writer: {permissions: {mode: auto}}
  free: {permissions: {mode: full}}`
	cases := []struct {
		first string
		flag  string
		chain []string
		want  policy.Mode
	}{
		{first: "read-only", chain: []string{"writer"}, want: policy.Auto},
		{first: "read-only", chain: []string{"free"}, want: policy.Auto},
		{first: "auto", chain: []string{"reader", "writer"}, want: policy.Auto},
		{first: "auto", chain: []string{"careful"}, want: policy.AskMode},
		{first: "full", chain: []string{"free"}, want: policy.Full},
		{first: "full", chain: []string{"writer", "free"}, want: policy.Auto},
		{first: "auto", flag: "read-only", chain: []string{"writer"}, want: policy.ReadOnly},
		{first: "auto", flag: "ask", chain: []string{"reader", "free"}, want: policy.AskMode},
	}
	s := newSite(t)
	verdicts := map[policy.Mode]policy.Verdict{policy.ReadOnly: policy.Deny, policy.AskMode: policy.Ask}
	for _, c := range cases {
		var flags []string
		if c.flag != "" {
			flags = []string{"permissions.mode=" + c.flag}
		}
		r := s.rights(s.load("permissions: {mode: "+c.first+"}"+agents, flags...), nil, c.chain...)
		what := c.first + " " + c.flag + " → " + strings.Join(c.chain, " → ")
		equal(t, what, r.Mode(), c.want)
		equal(t, what+", the reason given", command(r, "ls").Rule, "mode "+string(c.want))
		equal(t, what+", an edit", edit(r, s.workspace+"/x"), verdicts[c.want])
	}
}

func TestAToolFilterBindsSubAgentsAndNotPeers(t *testing.T) {
	s := newSite(t)
	first := s.load("tools: {disallowed: [shell]}\nagents: {other: {}}")
	parent := s.rights(first, nil)

	equal(t, "the first has shell", offers(parent, "shell"), false)
	equal(t, "a peer has shell", offers(s.rights(first, nil, "other"), "shell"), true)
	equal(t, "a peer has cron", offers(s.rights(first, nil, "other"), "cron"), true)
	equal(t, "a sub-agent has shell", offers(s.rights(first, parent, "other"), "shell"), false)
	equal(t, "a sub-agent has cron", offers(s.rights(first, parent, "other"), "cron"), false)
	equal(t, "a sub-agent has file_read", offers(s.rights(first, parent, "other"), "file_read"), true)
}

func TestLimitsUnderACeiling(t *testing.T) {
	s := newSite(t)
	ceiling := s.rights(s.load("limits: {cost_usd: 2, timeout: 1m, iterations: 5, revisions: 0}"), nil)
	c := s.load("limits: {cost_usd: 9, total_tokens: 100, iterations: 50}")

	want := Limits{CostUSD: 2, TotalTokens: 100, Timeout: time.Minute, Iterations: 5, Revisions: 0}
	equal(t, "under a worker", s.rights(c, ceiling).Limits, want)
	want = Limits{CostUSD: 9, TotalTokens: 100, Iterations: 50, Revisions: 3}
	equal(t, "under a caller", s.rights(c, ceiling.ForSubAgent()).Limits, want)
	caller := s.rights(c, ceiling)
	equal(t, "under a caller on a worker", s.rights(c, caller.ForSubAgent()).Limits.Iterations, 5)
}

// Whatever the two profiles say, the narrowed rights allow nothing that either refuses on its own.
func TestNarrowingNeverWidens(t *testing.T) {
	s := newSite(t)
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	randomProfile := func() string {
		return "permissions: {mode: " + pick("read-only", "ask", "auto", "full") +
			", allow: " + pick("[]", "[shell]", `["shell(rm *)"]`, `["edit(/**)"]`) +
			", ask: " + pick("[]", "[]", `["shell(touch *)"]`) +
			", deny: " + pick("[]", "[]", `["shell(rm *)"]`, `["edit(x)"]`) +
			", add_dirs: " + pick("[]", "[../outside]") + "}\n" +
			"sandbox: {mode: " + pick("auto", "auto", "none") + ", network: " + pick("true", "false") +
			", except: " + pick("[]", `["touch *"]`) + "}\n" +
			"tools: {shell: {allowed_commands: " + pick("[]", "[]", "[ls, rm]", "[ls, touch]") + "}}"
	}

	narrowedSomething := false
	for range 200 {
		ceilingYAML, ownYAML := randomProfile(), randomProfile()
		ceiling := s.rights(s.load(ceilingYAML), nil)
		own := s.load(ownYAML)
		alone := s.rights(own, nil)
		narrowed := s.rights(own, ceiling)
		check := func(what string, holds bool) {
			if !holds {
				t.Fatalf("%s is widened for\n%s\nunder\n%s", what, ownYAML, ceilingYAML)
			}
		}

		for _, line := range []string{"ls", "rm x", "touch x"} {
			got, most := command(narrowed, line), command(ceiling, line)
			check(line, got.Verdict >= most.Verdict && got.Verdict >= command(alone, line).Verdict)
			check(line+" unconfined", !got.Unconfined || most.Unconfined)
			check(line+" as a check", narrowed.Confines(line) || !ceiling.Confines(line))
			narrowedSomething = narrowedSomething || got.Verdict > command(alone, line).Verdict
		}
		for _, path := range []string{s.workspace + "/x", s.outside + "/x"} {
			check(path, edit(narrowed, path) >= max(edit(ceiling, path), edit(alone, path)))
		}
		if ceiling.Policy.Sandbox != policy.Off {
			check("network", !narrowed.Sandbox.Network || ceiling.Sandbox.Network)
			check("writing", narrowed.Sandbox.ReadOnly || !ceiling.Sandbox.ReadOnly)
			check("workspaces", len(narrowed.Sandbox.Workspaces) <= len(ceiling.Sandbox.Workspaces))
		}
	}
	equal(t, "some ceiling made a difference", narrowedSomething, true)
}

func TestAnApprovalHoldsForEveryCeilingAndIsSaved(t *testing.T) {
	s := newSite(t)
	first := s.load("agents: {helper: {}}")
	parent := s.rights(first, nil)
	helper := s.rights(first, parent, "helper")
	equal(t, "before", command(helper, "rm x").Verdict, policy.Ask)

	s.must(helper.Approve([]string{"shell(rm *)"}))
	equal(t, "the sub-agent", command(helper, "rm x").Verdict, policy.Allow)
	equal(t, "its parent", command(parent, "rm x").Verdict, policy.Allow)
	equal(t, "a later run", command(s.rights(first, nil), "rm x").Verdict, policy.Allow)
	review := s.rights(s.load("permissions: {mode: read-only}"), nil)
	equal(t, "a later review", command(review, "rm x").Verdict, policy.Deny)
}

func TestALoanEndsOnlyWhenItsLenderTakesItBack(t *testing.T) {
	s := newSite(t)
	first := s.load("agents: {other: {}}")
	holder := s.rights(first, nil, "other")
	holder.Lend([]string{"shell(rm *)"}, "a skill")
	equal(t, "during the loan", command(holder, "rm x").Verdict, policy.Allow)

	s.rights(first, holder).TakeBack()
	equal(t, "after a sub-agent's turn", command(holder, "rm x").Verdict, policy.Allow)
	holder.TakeBack()
	equal(t, "after its own", command(holder, "rm x").Verdict, policy.Ask)
}

func TestATaskCannotStepAroundRulesByNamingAFolder(t *testing.T) {
	s := newSite(t)
	s.write(s.workspace+"/private/.bamboo/config.yaml", `permissions: {allow: [shell], deny: ["shell(make *)"]}`)
	run := s.load(`{permissions: {deny: ["read(private/**)"]}, sandbox: {hidden: [keys]}}`)
	moved, err := run.In("private")
	s.must(err)
	r := s.rights(moved, nil)

	equal(t, "reading what the run denies", r.MayRead(s.workspace+"/private/plan"), false)
	equal(t, "what the run hides", slices.Contains(r.Sandbox.Hidden, s.workspace+"/keys"), true)
	equal(t, "the folder's deny rule", command(r, "make").Rule, "shell(make *)")
	equal(t, "the folder's allow rules", len(r.Policy.LastingRules()), 0)
	equal(t, "the run itself", command(s.rights(run, nil), "make all").Verdict, policy.Allow)
}

func TestRulesFollowATaskIntoItsWorktree(t *testing.T) {
	s := newSite(t)
	run := s.load(`permissions: {deny: ["edit(` + s.workspace + `/locked)"]}`)
	inTree, err := run.InWorktree(s.workspace, s.outside)
	s.must(err)
	r := s.rights(inTree, nil)

	equal(t, "a file of the copy", edit(r, s.outside+"/x"), policy.Allow)
	equal(t, "the denied file, in the copy", edit(r, s.outside+"/locked"), policy.Deny)
	equal(t, "a file of the original", edit(r, s.workspace+"/x"), policy.Ask)
}

func TestACommandFromData(t *testing.T) {
	cases := []struct {
		yaml string
		cwd  string
		line string
		want policy.Verdict
	}{
		{yaml: "{}", line: "rm -rf build && $MAKE test", want: policy.Allow},
		{yaml: "permissions: {mode: read-only}", line: "go test ./...", want: policy.Allow},
		{yaml: `permissions: {deny: ["shell(rm *)"]}`, line: "true; env rm x", want: policy.Deny},
		{yaml: `permissions: {deny: ["shell(rm *)"]}`, line: "$X x", want: policy.Ask},
		{yaml: `permissions: {ask: ["shell(rm *)"]}`, line: "rm x", want: policy.Ask},
		{yaml: `permissions: {deny: ["read(private/**)"]}`, line: "cat private/plan", want: policy.Deny},
		{yaml: "tools: {shell: {allowed_commands: [go]}}", line: "make", want: policy.Deny},
		{yaml: "{}", cwd: "../home", line: "true", want: policy.Ask},
		{yaml: "permissions: {allow: [shell]}", cwd: "../home", line: "true", want: policy.Allow},
	}
	s := newSite(t)
	for _, c := range cases {
		moved, err := s.load(c.yaml).In(c.cwd)
		s.must(err)
		equal(t, c.line+" under "+c.yaml, s.rights(moved, nil).JudgeRowCommand(c.line).Verdict, c.want)
	}
}

// restore takes rights through JSON, as the store of jobs does.
func (s site) restore(stored *profile.Rights, c *config.Config) (*Rights, error) {
	var read profile.Rights
	s.must(json.Unmarshal(llm.JSON(stored), &read))
	return Restore(&read, c)
}

func TestAJobKeepsTheLimitsOfAnotherAgentsRules(t *testing.T) {
	s := newSite(t)
	s.write(s.home+"/.claude/settings.json", `{"permissions": {"allow": ["Edit(**)"]}}`)
	scheduler := s.load("permissions: {mode: ask}")
	stored := s.rights(scheduler, nil).Store(scheduler, []string{"file_write"})

	widened := s.load("permissions: {mode: full}")
	ceiling, err := s.restore(stored, widened)
	s.must(err)
	r := s.rights(widened, ceiling)
	equal(t, "an ordinary file", edit(r, s.workspace+"/x"), policy.Allow)
	equal(t, "a hook", edit(r, s.workspace+"/.git/hooks/pre-commit"), policy.Ask)
}

func TestAJobGetsNoMoreThanTheAgentThatScheduledIt(t *testing.T) {
	s := newSite(t)
	first := s.load("limits: {cost_usd: 2}\ntools: {shell: {allowed_commands: [rm, touch]}}\nagents: {greedy: " +
		greedy + "}")
	scheduler, err := first.Agent("greedy")
	s.must(err)
	stored := s.rights(scheduler, nil).Store(scheduler, []string{"shell", "file_write", "cron"})

	// The profile's file has since been given all that the agent only asked for.
	widened := s.load(greedy)
	ceiling, err := s.restore(stored, widened)
	s.must(err)
	r := s.rights(widened, ceiling)

	equal(t, "mode", r.Mode(), policy.Auto)
	equal(t, "a risky command", command(r, "rm x").Verdict, policy.Ask)
	equal(t, "an unlisted command", command(r, "ls").Verdict, policy.Deny)
	equal(t, "an excepted command is unconfined", command(r, "touch x").Unconfined, false)
	equal(t, "an edit outside", edit(r, s.outside+"/x"), policy.Ask)
	equal(t, "network", r.Sandbox.Network, false)
	equal(t, "cost", r.Limits.CostUSD, 2.0)
	equal(t, "it has shell", offers(r, "shell"), true)
	equal(t, "it has http_request", offers(r, "http_request"), false)
	equal(t, "it has cron", offers(r, "cron"), false)
}

func TestAJobGetsOnlyTheCommandsThatEveryListHas(t *testing.T) {
	s := newSite(t)
	first := s.load(`
tools: {shell: {allowed_commands: [echo, ls]}}
agents:
  some: {tools: {shell: {allowed_commands: [ls, rm]}}}
  none: {tools: {shell: {allowed_commands: [rm]}}}`)
	offered := []string{"shell", "file_read"}

	some := s.rights(first, nil, "some").Store(first, offered)
	equal(t, "the commands in common", strings.Join(some.Commands, " "), "ls")
	none := s.rights(first, nil, "none").Store(first, offered)
	equal(t, "the tools with none in common", strings.Join(none.Tools, " "), "file_read")
}

func TestAJobIsRefusedIfWhatNoPolicyJudgesHasChanged(t *testing.T) {
	const guarded = "guardrails: [{match: card}]\n"
	s := newSite(t)
	c := s.load(guarded)
	stored := s.rights(c, nil).Store(c, nil)
	_, err := s.restore(stored, c)
	s.must(err)

	for yaml, want := range map[string]string{
		"{}": "a guardrail is new, changed or gone",
		guarded + "hooks: {preRun: [{command: ./new.sh}]}": "a hook is new",
		guarded + "mcp_servers: {files: {command: serve}}": "the MCP server files is new",
	} {
		if _, err := s.restore(stored, s.load(yaml)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("under %q the error is %v, want %q", yaml, err, want)
		}
	}
}

func TestEveryFaultOfAProfileIsReportedAtOnce(t *testing.T) {
	s := newSite(t)
	c := s.load(`
permissions: {deny: ["shel(rm *)"], add_dirs: [missing]}
sandbox: {hidden: ["*.key"]}
tools: {disallowed: [file_raed]}`)
	_, err := For(c, tools.BuiltIn(), nil)
	for _, want := range []string{`"shel"`, "missing to the workspace", "*.key", `"file_raed"`} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error does not name %s: %v", want, err)
		}
	}
}
