//go:build unix

package main

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// liveOutputOf runs a command that prints something and then lingers. It returns the text of its tool_output events,
// and all the events.
func (r *rig) liveOutputOf(command string, args ...string) (live, all string) {
	r.serveTurns(shell(command+"; sleep 1.5"), finalAnswer)
	printed, _ := r.command(append([]string{"run", "-o", "stream-json", "go"}, args...)...).Output()

	var callID string
	for line := range strings.Lines(string(printed)) {
		switch e := gjson.Parse(line); e.Get("type").Str {
		case "tool_start":
			callID = e.Get("id").Str
		case "tool_end":
			callID = ""
		case "tool_output":
			if e.Get("id").Str != callID {
				r.t.Errorf("output outside its call: %s", line)
			}
			live += e.Get("text").Str
		}
	}
	includes(r.t, string(printed), `"type":"tool_end"`)
	return live, string(printed)
}

func TestLiveOutputIsRedactedLikeAResult(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		profile string
		command string
		want    string
	}{
		"a secret in two writes": {
			command: "echo first; head -c 8 token; sleep 0.7; tail -c +9 token",
			want:    "first\n[redacted]\n",
		},
		"colours and a progress bar": {
			command: `printf '\033[31mred\033[0m\n1%%\r99%%\n'`,
			want:    "red\n99%\n",
		},
		"a guardrail that redacts": {
			profile: `guardrails: [{on: output, match: 'card \d+', action: redact}]`,
			command: "echo pay by card $((4000+1))",
			want:    "pay by [redacted]\n",
		},
		"a guardrail that blocks": {
			profile: `guardrails: [{on: output, match: 'card \d+', action: block}]`,
			command: "echo first; sleep 0.7; echo card $((4000+1))",
		},
		"a hook that may change the result": {
			profile: `hooks: {postToolUse: [{matcher: shell, command: "true"}]}`,
			command: "echo first",
		},
		"a private key with colours in its first line": {
			command: `printf -- '-----BEGIN PRIVATE \033[31mKEY\033[m-----\n'; sleep 0.7; echo MIIE$((4000+1))`,
		},
		"a private key": {
			command: `printf -- '-----BEGIN PRIVATE %s-----\n' KEY; sleep 0.7; echo MIIE$((4000+1))`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.env = append(r.env, "DEPLOY_TOKEN=a-very-secret-token")
			r.write("token", "a-very-secret-token\n")
			r.write("p.yaml", "description: Test\n"+c.profile)

			live, all := r.liveOutputOf(c.command, "--profile", "p.yaml")
			if live != c.want {
				t.Errorf("the live output is %q, want %q", live, c.want)
			}
			excludes(t, all, "a-very-s", "card 4001")
		})
	}
}

func TestLiveOutputIsBounded(t *testing.T) {
	t.Parallel()
	live, all := newRig(t).liveOutputOf("seq 2000000")
	includes(t, all, `"skipped":`)
	if len(live) > 2_000_000 || !strings.HasSuffix(live, "\n2000000\n") {
		t.Errorf("the live output has %d bytes, and ends in %q", len(live), live[max(len(live)-20, 0):])
	}
}
