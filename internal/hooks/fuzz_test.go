package hooks

import (
	"encoding/json"
	"testing"
)

func FuzzOutput(f *testing.F) {
	f.Add(`{
		"decision": "block",
		"continue": false,
		"updatedOutput": {"a": 1},
		"hookSpecificOutput": {"permissionDecision": "ask", "updatedInput": {"command": "ls", "timeout": 1000}}
	}`)

	f.Fuzz(func(t *testing.T, stdout string) {
		out, err := parseOutput(stdout)
		if err != nil && out.Decision != Proceed {
			t.Errorf("%q gave both the decision %d and the error %v", stdout, out.Decision, err)
		}
		if len(out.Reason) > maxMessage {
			t.Errorf("%q gave a reason of %d bytes", stdout, len(out.Reason))
		}

		if permission, _ := parsePermission(stdout); len(permission.Reason) > maxMessage {
			t.Errorf("%q denied permission with a reason of %d bytes", stdout, len(permission.Reason))
		}

		for name := range claudeTools {
			own, err := fromClaudeInput(name, []byte(`{"command":"x"}`), out.Input)
			if err == nil && !json.Valid(own) {
				t.Errorf("%s became %s", out.Input, own)
			}
		}
	})
}
