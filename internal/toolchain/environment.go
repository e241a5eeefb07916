package toolchain

import (
	"os"
	"strings"

	"github.com/bamboo/bamboo/internal/proc"
)

// Environment is what commands' variables need, for the tools to work in a sandbox. The zero value changes nothing.
type Environment struct {
	variables []assignment
	// options are added to the end of variables that hold a list of them, such as MAVEN_OPTS.
	options []assignment
	// runID is what keeps one run's Gradle daemons apart from another's.
	runID string
}

type assignment struct {
	name  string
	value string
}

// set gives a variable a value. A later call for the same name wins.
func (e *Environment) set(name, value string) {
	e.variables = append(e.variables, assignment{name: name, value: value})
}

// setDefault gives a variable a value unless the user has.
func (e *Environment) setDefault(name, value string) {
	if os.Getenv(name) == "" {
		e.set(name, value)
	}
}

func (e *Environment) addOption(name, option string) {
	e.options = append(e.options, assignment{name: name, value: option})
}

// Apply returns a command's environment with the changes. A value that the command does not simply inherit from
// this process was chosen for it, and stays.
func (e *Environment) Apply(env []string) []string {
	var assignments []string
	for _, variable := range e.variables {
		current := proc.Variable(env, variable.name)
		if current == "" || current == os.Getenv(variable.name) {
			assignments = append(assignments, variable.name+"="+variable.value)
		}
	}
	env = proc.SetVariables(env, assignments...)

	options := e.options
	if e.runID != "" {
		options = append(jvmOptions(env, e.runID), options...)
	}
	return withOptions(env, options)
}

// withOptions adds options after those that variables already hold. An option with a space in it is left out,
// since no way of quoting one suits all the scripts that read these variables.
func withOptions(env []string, options []assignment) []string {
	values := map[string]string{}
	var assignments []string
	for _, option := range options {
		if strings.ContainsAny(option.value, " \t\n") {
			continue
		}
		current, ok := values[option.name]
		if !ok {
			current = proc.Variable(env, option.name)
		}
		values[option.name] = strings.TrimSpace(current + " " + option.value)
		assignments = append(assignments, option.name+"="+values[option.name])
	}
	return proc.SetVariables(env, assignments...)
}
