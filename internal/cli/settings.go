package cli

import (
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"

	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/profile"
)

// setting is a flag that overrides a profile key, as its variable BAMBOO_<FLAG> does when the flag is absent.
// Values are checked where a file's are, so all three give the same errors.
type setting struct {
	flag  string
	short string
	key   string
	form  settingForm
	help  string
}

// settingForm says how the uses of a flag make up the value of its key.
type settingForm int

const (
	single       settingForm = iota // The last use counts.
	toggle                          // The last use counts, and it means true if it has no value.
	commaList                       // The words of all uses replace the profile's list.
	repeated                        // Each use adds one item to the profile's list.
	repeatedPath                    // Each use adds one path, which starts from the user's current folder.
	repeatedHost                    // Each use adds a network rule for each of its hosts.
)

// settings are in the order of the help.
var settings = []setting{
	{
		flag:  "model",
		short: "m",
		key:   "model",
		help:  "the model, as `PROVIDER/ID`",
	},
	{
		flag: "fallback-model",
		key:  "fallback_model",
		help: "a `model` that takes over when retries run out",
	},
	{
		flag: "thinking",
		key:  "thinking",
		help: "reasoning `level`: none, low, medium or high",
	},
	{
		flag: "temperature",
		key:  "temperature",
		help: "sampling temperature `T`, sent only when set",
	},
	{
		flag: "max-tokens",
		key:  "max_tokens",
		help: "cap one reply at `N` tokens",
	},
	{
		flag: "context-window",
		key:  "context_window",
		help: "take the model's window to be `N` tokens",
	},
	{
		flag: "strategy",
		key:  "strategy",
		help: "`react`, or plan for a read-only planning pass first",
	},
	{
		flag: "encoding",
		key:  "encoding",
		help: "read text that is neither UTF-8 nor UTF-16 as `NAME`, such as gbk",
	},
	{
		flag: "system-prompt",
		key:  "system_prompt",
		help: "replace the system prompt with `TEXT`",
	},
	{
		flag: "append-system-prompt",
		key:  "append_system_prompt",
		help: "add `TEXT` to the system prompt",
	},
	{
		flag: "max-iterations",
		key:  "limits.iterations",
		help: "stop after `N` replies (default 200)",
	},
	{
		flag: "max-cost",
		key:  "limits.cost_usd",
		help: "stop after spending `USD`",
	},
	{
		flag: "max-total-tokens",
		key:  "limits.total_tokens",
		help: "stop after using `N` tokens",
	},
	{
		flag: "timeout",
		key:  "limits.timeout",
		help: "stop after a `DURATION` such as 10m",
	},
	{
		flag: "max-retries",
		key:  "limits.retries",
		help: "retry a failed request `N` times (default 5)",
	},
	{
		flag: "max-retry-wait",
		key:  "limits.retry_wait",
		help: "wait up to `DURATION` when a server asks, as for a quota (default 5m)",
	},
	{
		flag: "max-revisions",
		key:  "limits.revisions",
		help: "send a failing answer back `N` times at most (default 3)",
	},
	{
		flag: "idle-timeout",
		key:  "limits.idle_timeout",
		help: "retry when the model is silent for `DURATION`",
	},
	{
		flag: "allowed-tools",
		key:  "tools.allowed",
		form: commaList,
		help: "offer only these `tools`; globs work",
	},
	{
		flag: "disallowed-tools",
		key:  "tools.disallowed",
		form: commaList,
		help: "do not offer these `tools`",
	},
	{
		flag: "permission-mode",
		key:  "permissions.mode",
		help: "the `mode`: read-only, ask, auto (the default) or full",
	},
	{
		flag: "allow",
		key:  "permissions.allow",
		form: repeated,
		help: "do not ask about calls that match `RULE`; repeatable",
	},
	{
		flag: "ask",
		key:  "permissions.ask",
		form: repeated,
		help: "ask about calls that match `RULE`; repeatable",
	},
	{
		flag: "deny",
		key:  "permissions.deny",
		form: repeated,
		help: "refuse calls that match `RULE`; repeatable",
	},
	{
		flag: "on-ask",
		key:  "permissions.on_ask",
		help: "with nobody to ask, `deny` the call (the default), or pause the run until someone answers",
	},
	{
		flag: "approval-expiry",
		key:  "permissions.approval_expiry",
		help: "keep a paused run's question open for a `DURATION` (default 24h)",
	},
	{
		flag: "allow-host",
		key:  "permissions.allow",
		form: repeatedHost,
		help: "let commands reach `HOST`, localhost:PORT, or the package registries; repeatable",
	},
	{
		flag: "add-dir",
		key:  "permissions.add_dirs",
		form: repeatedPath,
		help: "treat `DIR` as part of the workspace; repeatable",
	},
	{
		flag: "network",
		key:  "sandbox.network",
		form: toggle,
		help: "let commands use the whole network",
	},
	{
		flag: "sandbox",
		key:  "sandbox.mode",
		help: "`auto`, or none to run commands unconfined under the same rules",
	},
	{
		flag: "writable",
		key:  "sandbox.writable",
		form: repeatedPath,
		help: "let commands write `PATH` too; repeatable",
	},
	{
		flag: "sandbox-except",
		key:  "sandbox.except",
		form: repeated,
		help: "run commands that match `PATTERN` outside the sandbox, unasked; repeatable",
	},
	{
		flag: "max-memory",
		key:  "tools.shell.max_memory",
		help: "kill a command that, with its children, uses more than a `SIZE` such as 2GB",
	},
	{
		flag: "max-processes",
		key:  "tools.shell.max_processes",
		help: "kill a command that has more than `N` processes at once",
	},
	{
		flag: "verify",
		key:  "verify",
		help: "a `COMMAND` that must pass before the run is ok",
	},
	{
		flag: "goal",
		key:  "goal",
		help: "`TEXT` that a judge must find to be true before the run is ok",
	},
	{
		flag: "judge",
		key:  "judge",
		form: toggle,
		help: "have a judge check the work against the request itself",
	},
	{
		flag: "judge-model",
		key:  "judge_model",
		help: "the judge's `model`, if it is not the agent's own",
	},
	{
		flag: "otel",
		key:  "telemetry",
		form: toggle,
		help: "send OpenTelemetry traces to where the OTEL_* variables say",
	},
}

func (s setting) isList() bool { return s.form == commaList || s.addsToList() }

func (s setting) addsToList() bool {
	return s.form == repeated || s.form == repeatedPath || s.form == repeatedHost
}

// addTo defines the setting's flag.
func (s setting) addTo(flags *pflag.FlagSet) {
	switch {
	case s.isList():
		flags.VarP(new(listFlag), s.flag, s.short, s.help)
	case s.form == toggle:
		flag := flags.VarPF(new(toggleFlag), s.flag, s.short, s.help)
		flag.NoOptDefVal = "true"
	default:
		flags.StringP(s.flag, s.short, "", s.help)
	}
}

// override returns what the flag or else the variable says, and false if neither was given.
func (s setting) override(flags *pflag.FlagSet, v *viper.Viper) (profile.Override, bool) {
	flag := flags.Lookup(s.flag)
	if flag == nil {
		return profile.Override{}, false
	}

	var written []string
	if uses, isList := flag.Value.(*listFlag); isList && flag.Changed {
		written = *uses
	} else if v.IsSet(s.flag) {
		written = []string{v.GetString(s.flag)}
	} else {
		return profile.Override{}, false
	}

	source := variableFor(s.flag)
	if flag.Changed {
		source = "--" + s.flag
	}
	return profile.Override{
		Source: source,
		Key:    s.key,
		Values: s.values(written),
		List:   s.isList(),
		Add:    s.addsToList(),
	}, true
}

// values turns what the user wrote into the values of the key.
func (s setting) values(written []string) []string {
	switch s.form {
	case commaList:
		return splitWords(written)
	case repeatedHost:
		var rules []string
		for _, host := range splitWords(written) {
			rules = append(rules, policy.NetworkRule+"("+host+")")
		}
		return rules
	case repeatedPath:
		dirs := make([]string, len(written))
		for i, dir := range written {
			dirs[i], _ = filepath.Abs(dir) // It fails only if the current folder is gone.
		}
		return dirs
	default:
		return written
	}
}

// splitWords splits at commas and spaces.
func splitWords(written []string) []string {
	joined := strings.Join(written, " ")
	return strings.Fields(strings.ReplaceAll(joined, ",", " "))
}
