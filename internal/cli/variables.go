package cli

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"github.com/spf13/viper"
)

// newViper returns the one place where a command looks up what a flag or its variable says. A flag that was given
// beats the variable, and an empty variable counts as unset.
//
// Keys are the names of flags, and values are to be read as strings: viper's own conversions turn a bad number
// into 0, whereas the profile's decoder reports it.
//
// Binding fails only for a missing key or a nil flag, so its errors are dropped.
func newViper(flags *pflag.FlagSet) *viper.Viper {
	v := viper.New()
	for _, s := range settings {
		// viper would read the values of a list flag as CSV, and so split a rule that has a comma.
		if flag := flags.Lookup(s.flag); flag != nil && !s.isList() {
			_ = v.BindPFlag(s.flag, flag)
		}
	}
	for _, name := range sourceFlags {
		if flag := flags.Lookup(name); flag != nil {
			_ = v.BindFlagValue(name, unlessEmpty{flag: flag})
		}
	}
	for _, name := range listenFlags {
		if flag := flags.Lookup(name); flag != nil {
			_ = v.BindPFlag(name, flag)
		}
	}
	for _, s := range temporalSettings {
		if flag := flags.Lookup(s.key); flag != nil {
			_ = v.BindPFlag(s.key, flag)
		}
	}
	return v
}

// sourceFlags have variables, and are not profile keys.
var sourceFlags = []string{"profile", "base-url"}

// bindVariables binds each variable by name, because AutomaticEnv would give one to every flag, and so let the
// environment pass --trust.
func bindVariables(v *viper.Viper) {
	for _, s := range settings {
		_ = v.BindEnv(s.flag, variableFor(s.flag))
	}
	for _, name := range slices.Concat(sourceFlags, listenFlags) {
		_ = v.BindEnv(name, variableFor(name))
	}
	for _, s := range temporalSettings {
		_ = v.BindEnv(s.key, s.variable)
	}
}

// variableFor returns the name of a flag's variable, such as BAMBOO_MAX_COST for max-cost.
func variableFor(flag string) string {
	return "BAMBOO_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// unlessEmpty is a [viper.FlagValue] that beats its variable whenever it is not empty. So `--profile ""` changes
// nothing, and a command may fill the flag in from an argument.
type unlessEmpty struct {
	flag *pflag.Flag
}

func (u unlessEmpty) HasChanged() bool    { return u.ValueString() != "" }
func (u unlessEmpty) Name() string        { return u.flag.Name }
func (u unlessEmpty) ValueString() string { return u.flag.Value.String() }
func (u unlessEmpty) ValueType() string   { return "string" }
