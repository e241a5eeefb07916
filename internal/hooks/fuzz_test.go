package hooks

import (
	"encoding/json"
	"testing"
)

func FuzzOutput(f *testing.F) {
	f.Add(`{"decision":"block","continue":false,"updatedOutput":{"a":1},"hookSpecificOutput":{"permissionDecision":"ask","updatedInput":{"command":"ls","timeout":1000}}}`)
	f.Fuzz(func(t *testing.T, stdout string) {
		out, err := parseOutput(stdout)
		if err != nil && out.Decision != Proceed || len(out.Reason) > maxSaid {
			t.Errorf("%q gave %+v, %v", stdout, out, err)
		}
		permission(stdout)
		for name := range claudeTools {
			if own, err := ownInput(name, []byte(`{"command":"x"}`), out.Input); err == nil && !json.Valid(own) {
				t.Errorf("%s became %s", out.Input, own)
			}
		}
	})
}
