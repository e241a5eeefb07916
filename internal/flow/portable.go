package flow

import (
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/hooks"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/profile"
)

// keysForSender are those that no worker has a use for.
var keysForSender = []string{
	"extends", "description", "permissions.on_ask", "permissions.approval_expiry", "telemetry",
}

// CheckPortable refuses a hook on the command line, which no worker would run, and warns that no worker can pause.
func CheckPortable(c *config.Config, warn func(string)) error {
	for moment, written := range c.Profile.Hooks {
		if strings.EqualFold(moment, string(hooks.OnPause)) {
			continue // It is run here, for approval steps.
		}
		for _, hook := range written {
			if hook.Command.Source == config.HookFlag {
				err := errors.New("hooks are not sent to workers; give --hook to `bamboo worker`")
				return event.UsageError{Err: err}
			}
		}
	}
	if agent.WantsToPause(c) {
		warn("a worker cannot pause, so a call that needs approval is denied; use the local engine to have it wait")
	}
	return nil
}

// LeftBehind names all that a configuration says beyond the defaults, and that no order carries: its profile's keys
// first, and then what is no key. It goes by the profile's JSON, so a key that is added needs no mention here.
func LeftBehind(c *config.Config) []string {
	written := gjson.ParseBytes(llm.JSON(c.Profile.Profile))
	defaults := gjson.ParseBytes(llm.JSON(profile.Defaults()))
	left := slices.DeleteFunc(changedKeys(written, defaults, ""), func(key string) bool {
		return slices.Contains(portableKeys, key) || slices.Contains(keysForSender, key)
	})
	slices.Sort(left)

	if c.BaseURL != "" {
		left = append(left, "--base-url")
	}
	if c.NoHooks {
		left = append(left, "--no-hooks")
	}
	if len(c.Foreign.Deny)+len(c.Foreign.Ask) > 0 {
		left = append(left, "the deny and ask rules in other agents' files")
	}
	return left
}

// changedKeys lists the keys whose values differ. It looks only into the sections that the defaults have, so a key
// whose entries the user names is listed as a whole.
func changedKeys(written, defaults gjson.Result, prefix string) []string {
	var changed []string
	usual := defaults.Map()
	for name, value := range written.Map() {
		switch {
		case value.IsObject() && usual[name].IsObject():
			changed = append(changed, changedKeys(value, usual[name], prefix+name+".")...)
		case value.Raw != usual[name].Raw:
			changed = append(changed, prefix+name)
		}
	}
	return changed
}
