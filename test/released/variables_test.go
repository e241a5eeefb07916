//go:build linux

package released

import (
	"strings"
	"testing"
)

// setting is a flag that sets a profile key and has a variable, with two values that it accepts.
type setting struct {
	flag   string
	key    string
	first  string
	second string
	isList bool
}

var settings = []setting{
	{flag: "add-dir", key: "permissions.add_dirs", first: "/usr", second: "/etc", isList: true},
	{flag: "allow", key: "permissions.allow", first: "shell(a)", second: "shell(b, c)", isList: true},
	{flag: "allowed-tools", key: "tools.allowed", first: "shell", second: "file_read,file_edit", isList: true},
	{flag: "append-system-prompt", key: "append_system_prompt", first: "a", second: "b, c"},
	{flag: "ask", key: "permissions.ask", first: "shell(d)", second: "shell(e, f)", isList: true},
	{flag: "context-window", key: "context_window", first: "1000", second: "2000"},
	{flag: "deny", key: "permissions.deny", first: "shell(g)", second: "shell(h, i)", isList: true},
	{flag: "disallowed-tools", key: "tools.disallowed", first: "cron", second: "code_exec,file_write", isList: true},
	{flag: "fallback-model", key: "fallback_model", first: "anthropic/a", second: "anthropic/b"},
	{flag: "idle-timeout", key: "limits.idle_timeout", first: "11s", second: "12s"},
	{flag: "max-cost", key: "limits.cost_usd", first: "1.5", second: "2.5"},
	{flag: "max-iterations", key: "limits.iterations", first: "13", second: "14"},
	{flag: "max-retries", key: "limits.retries", first: "15", second: "16"},
	{flag: "max-revisions", key: "limits.revisions", first: "17", second: "18"},
	{flag: "max-tokens", key: "max_tokens", first: "19", second: "20"},
	{flag: "max-total-tokens", key: "limits.total_tokens", first: "21", second: "22"},
	{flag: "model", key: "model", first: "anthropic/c", second: "anthropic/d"},
	{flag: "network", key: "sandbox.network", first: "false", second: "true"},
	{flag: "permission-mode", key: "permissions.mode", first: "ask", second: "read-only"},
	{flag: "sandbox", key: "sandbox.mode", first: "auto", second: "none"},
	{flag: "strategy", key: "strategy", first: "react", second: "plan"},
	{flag: "system-prompt", key: "system_prompt", first: "d", second: "e, f"},
	{flag: "temperature", key: "temperature", first: "0.1", second: "0.2"},
	{flag: "thinking", key: "thinking", first: "low", second: "high"},
	{flag: "timeout", key: "limits.timeout", first: "23s", second: "24s"},
	{flag: "verify", key: "verify", first: "true", second: "echo a, b"},
}

func (s setting) variable() string {
	return "BAMBOO_" + strings.ToUpper(strings.ReplaceAll(s.flag, "-", "_"))
}

// probeVariables states what each BAMBOO_* and TEMPORAL_* variable does, and how flags combine with them.
func probeVariables(t *testing.T, f *facts) {
	probeSettings(t, f)
	probeOtherVariables(t, f)
	probeJobVariables(t, f)
	probeTemporalAddress(t, f)
	probeTemporalConnection(t, f)
}

func probeSettings(t *testing.T, f *facts) {
	var variables, once, twice []string
	for _, s := range settings {
		variables = append(variables, s.variable()+"="+s.second)
		once = append(once, "--"+s.flag+"="+s.first)
		twice = append(twice, "--"+s.flag+"="+s.first, "--"+s.flag+"="+s.second)
	}

	w := newWorkspace(t)
	show := func(variables, flags []string) output {
		return w.runWith(variables, append([]string{"profile", "show", "-o", "json"}, flags...)...)
	}
	withNeither := show(nil, nil)
	withVariables := show(variables, nil)
	withBoth := show(variables, once)
	withFlagsTwice := show(nil, twice)

	for _, s := range settings {
		// The default prompt and tools are free to improve.
		if value := withNeither.get(s.key); value.Exists() && !s.isList && s.key != "system_prompt" {
			f.state("--%s: by default %s is %s", s.flag, s.key, value.Raw)
		}
		f.state("--%s: given %q then %q, %s is %s", s.flag, s.first, s.second, s.key, withFlagsTwice.get(s.key).Raw)

		subject := s.variable() + "=" + s.second
		f.state("%s: %s is %s", subject, s.key, withVariables.get(s.key).Raw)
		f.state("%s: beside --%s=%s, %s is %s", subject, s.flag, s.first, s.key, withBoth.get(s.key).Raw)
	}
}

func probeOtherVariables(t *testing.T, f *facts) {
	w := newWorkspace(t)
	w.write("one.yaml", "description: one")
	w.write("two.yaml", "description: two")

	profile := []string{"BAMBOO_PROFILE=one.yaml"}
	shown := w.runWith(profile, "profile", "show", "-o", "json")
	f.state("BAMBOO_PROFILE=one.yaml: the profile is %s", shown.get("description"))
	shown = w.runWith(profile, "profile", "show", "-o", "json", "--profile", "two.yaml")
	f.state("BAMBOO_PROFILE=one.yaml: beside --profile=two.yaml, the profile is %s", shown.get("description"))

	server := []string{"BAMBOO_BASE_URL=" + w.modelURL + "/v1", "BAMBOO_API_KEY=compat-test-key"}
	ran := w.runWith(server, "run", "-m", "compat/scripted", "go")
	f.stateIf(ran.exitCode == 0, "BAMBOO_BASE_URL: a compat model is reached there")
	f.state("BAMBOO_API_KEY=compat-test-key: a compat model gets %s", w.lastRequest().Header.Get("Authorization"))

	w.write(".bamboo/config.yaml", "verify: untrusted")
	shown = w.runWith([]string{"BAMBOO_TRUST=true"}, "profile", "show", "-o", "json")
	f.stateIf(shown.exitCode == 0 && !shown.get("verify").Exists(), "BAMBOO_TRUST=true: has no effect")
}

// probeJobVariables states the variables that the --on-failure command of a job gets.
func probeJobVariables(t *testing.T, f *facts) {
	w := newWorkspace(t)
	w.run("cron", "add", "--name", "tick", "--every", "1h", "--max-retries", "0", "--on-failure", "env >told", "go")
	w.script(failure(500))
	result := w.run("cron", "run", "tick", "-o", "json")

	meanings := map[string]string{
		"tick":                    "the job's name",
		result.get("status").Str:  "the run's status",
		result.get("session").Str: "the run's session",
		result.get("message").Str: "the run's message",
	}
	for line := range strings.Lines(w.read("told")) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		if strings.HasPrefix(name, "BAMBOO_") && meanings[value] != "" {
			f.state("%s: gives --on-failure %s", name, meanings[value])
		}
	}
}
