package flow

import (
	"encoding/json"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/flow/template"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/secret"
)

// This file masks the secrets among a run's inputs. That is done as the run begins, since whoever shows it later
// has neither its profile nor its environment.

// MaskInputs notes how the inputs are to be shown. Call it after [State.SetInputs], and before [State.Begin].
func (s *State) MaskInputs(f *Flow, c *config.Config) {
	if s.file != nil || len(s.Inputs) == 0 {
		return
	}
	configs := []*config.Config{c}
	for _, name := range f.Agents() {
		if theirs, err := c.Agent(name); err == nil { // One that does not load fails the run's check.
			configs = append(configs, theirs)
		}
	}

	finder := &secret.Finder{
		Secrets: &secret.Set{},
		Folders: append(c.Real(c.Profile.Permissions.AddDirs), c.Workspace),
		Environ: f.variablesFrom(s.Inputs),
	}
	for _, each := range configs {
		each.AddSecretsTo(finder.Secrets)
		finder.Environ = append(finder.Environ, profile.Assignments(each.Profile.Tools.Shell.Env)...)
	}
	finder.Search()
	s.MaskedInputs = maskInputs(s.Inputs, finder.Secrets)
}

// variablesFrom returns, as NAME=VALUE, what the steps' `env` makes of the inputs. A name can mark its value as secret.
func (f *Flow) variablesFrom(inputs map[string]json.RawMessage) []string {
	values := inputValues(inputs)
	data := template.Values{"inputs": values}
	var environ []string
	for _, s := range f.steps {
		for name, variable := range s.variables {
			// One that also reads a step or an item cannot be filled in yet, so its inputs count singly too.
			if whole, err := variable.Text(data); err == nil {
				environ = append(environ, name+"="+whole)
			}
			for _, reference := range variable.References() {
				if len(reference) < 2 || reference[0] != "inputs" {
					continue
				}
				if value, isText := values[reference[1]].(string); isText {
					environ = append(environ, name+"="+value)
				}
			}
		}
	}
	return environ
}

// maskInputs also judges each input by its own name, as if it were a variable.
func maskInputs(inputs map[string]json.RawMessage, secrets *secret.Set) map[string]json.RawMessage {
	finder := &secret.Finder{Secrets: secrets}
	for name, value := range inputValues(inputs) {
		if value, isText := value.(string); isText {
			finder.Environ = append(finder.Environ, name+"="+value)
		}
	}
	finder.Search()

	masked := map[string]json.RawMessage{}
	for name, value := range inputs {
		masked[name] = secrets.HideJSON(value)
	}
	return masked
}

// folderSecrets has the secrets of each folder that has been searched, so that a list of runs searches each once.
type folderSecrets map[string]*secret.Set

// shownInputs returns a run's inputs with their secrets masked. For a run that has not noted how, it goes by the
// present environment and the run's folder.
func (known folderSecrets) shownInputs(h Header) map[string]json.RawMessage {
	if h.MaskedInputs != nil {
		return h.MaskedInputs
	}
	if len(h.Inputs) == 0 {
		return h.Inputs
	}
	if known[h.Cwd] == nil {
		known[h.Cwd] = &secret.Set{}
		finder := &secret.Finder{Secrets: known[h.Cwd], Folders: []string{h.Cwd}}
		finder.Search()
	}
	return maskInputs(h.Inputs, known[h.Cwd])
}
