//go:build live && linux

package action

import (
	"fmt"
	"path/filepath"
	"testing"
)

// A test must not change its machine, so bamboo, sysctl and sudo are stand-ins here. The restriction is a file.
func TestTheRestrictionIsLiftedOnlyWhereItIsInTheWay(t *testing.T) {
	const lift = "-n sysctl -w kernel.apparmor_restrict_unprivileged_userns=0"
	const (
		whole  = `[{"name": "sandbox", "status": "ok", "detail": "Landlock, user namespaces"}]`
		absent = `[{"name": "sandbox", "status": "fail", "detail": "this kernel has no Landlock"}]`
		weaker = `[{"name": "sandbox", "status": "ok", "detail": "Landlock"},
			{"name": "sandbox", "status": "warn", "detail": "no user namespaces: the remedy"}]`
	)
	for name, c := range map[string]struct {
		restriction   string
		findings      string // until the restriction is lifted
		needsPassword bool
		leftAlone     bool

		wantLifted   bool
		wantCommands string
		wantLog      string
	}{
		"it works": {
			restriction: "1", findings: whole,
			wantCommands: "[]", wantLog: "Sandbox: Landlock, user namespaces",
		},
		"Ubuntu": {
			restriction: "1", findings: weaker,
			wantLifted: true, wantCommands: "[notice]", wantLog: "Sandbox: Landlock, user namespaces",
		},
		"no sudo": {
			restriction: "1", findings: weaker, needsPassword: true,
			wantCommands: "[warning warning]", wantLog: "needs sudo without a password",
		},
		"told not to": {
			restriction: "1", findings: weaker, leftAlone: true,
			wantCommands: "[warning]", wantLog: "the remedy",
		},
		"a container": {
			findings:     weaker,
			wantCommands: "[warning]", wantLog: "is weaker on this runner: no user namespaces: the remedy",
		},
		"an old kernel": {
			findings:     absent,
			wantCommands: "[warning]", wantLog: "no sandbox on this runner: this kernel has no Landlock",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRunner(t)
			setting := filepath.Join(r.temp, "restriction")
			write(t, setting, c.restriction)
			doctor := fmt.Sprintf(`grep -q 0 %s && echo '%s' || echo '%s'; exit 1`, setting, whole, c.findings)
			r.standIn("bamboo", doctor)
			r.standIn("sysctl", "cat "+setting)
			r.standIn("sudo", `[ "$*" = "`+lift+`" ] && echo 0 >`+setting)
			if c.needsPassword {
				r.standIn("sudo", "exit 1")
			}

			inputs := values{"INPUT_PROGRAM": "bamboo", "INPUT_PREPARE_SANDBOX": fmt.Sprint(!c.leftAlone)}
			_, code := r.runScript(`bash "$GITHUB_ACTION_PATH/packaging/action/sandbox.sh"`, inputs)

			equal(t, "the exit code", code, 0)
			equal(t, "whether it was lifted", read(t, setting) == "0\n", c.wantLifted)
			equal(t, "the commands", fmt.Sprint(r.commands()), c.wantCommands)
			includes(t, r.log.String(), c.wantLog)
		})
	}
}
