package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/agent"
	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/provider"
	"github.com/bamboo/bamboo/internal/toolbox"
)

// finding is the outcome of one of doctor's checks.
type finding struct {
	Name   string `json:"name"`
	Status string `json:"status"` // ok, warn or fail
	Detail string `json:"detail"`
}

type findings []finding

// add records a failure if there is an error, and otherwise the detail.
func (f *findings) add(name, detail string, err error) {
	if err != nil {
		*f = append(*f, finding{name, "fail", err.Error()})
	} else {
		*f = append(*f, finding{name, "ok", detail})
	}
}

func (f *findings) warn(name, detail string) { *f = append(*f, finding{name, "warn", detail}) }

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Check the set-up",
		Long:    "Check the profile, the model's key and server, the machine, and what was found of\nother agents' files. It starts the MCP servers, and spends no tokens. The exit code is 1 if a check fails.",
		Example: "  bamboo doctor\n  bamboo doctor -m ollama/qwen3 -o json",
		Args:    cobra.NoArgs,
	}
	f := newProfileFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		found := examine(cmd.Context(), f)
		err := list(a, found, "", func(f finding) []string { return []string{f.Status, f.Name, f.Detail} })
		if err == nil && slices.ContainsFunc(found, func(f finding) bool { return f.Status == "fail" }) {
			return exitCode(event.ExitError)
		}
		return err
	}
	return cmd
}

func examine(ctx context.Context, f *profileFlags) (found findings) {
	found.add("version", buildInfo().String(), nil)
	var warnings []string
	collect := func(e event.Event) {
		if warning, ok := e.Body.(event.Warning); ok && !slices.Contains(warnings, warning.Message) {
			warnings = append(warnings, warning.Message)
		}
	}
	c, err := f.load(collect)
	if err == nil {
		err = c.CheckModels()
	}
	if err != nil {
		found.add("profile", "", err)
		return found
	}
	box, done, err := agent.OpenToolbox(c, agent.Options{Events: collect})
	if err != nil {
		found.add("profile", "", err)
		return found
	}
	defer done()
	found.add("profile", strings.Join(c.Profile.Files, ", "), nil)
	found.add("workspace", c.Workspace, nil)
	for _, note := range box.Notes() {
		if warnings = slices.DeleteFunc(warnings, func(w string) bool { return w == note.String() }); note.LeftOut == "" {
			found.add(note.Kind, note.String(), nil)
		} else {
			found.warn(note.Kind, note.String())
		}
	}
	for _, warning := range warnings {
		found.warn("profile", warning)
	}
	found.examineServers(ctx, c)
	found.examineModel(ctx, c)
	found.examineSandbox(box)
	if shell := proc.Shell("")[0]; strings.Contains(shell, "bash") {
		found.add("shell", shell, nil)
	} else {
		found.warn("shell", "bash is not installed, so commands run in "+shell)
	}
	found.add("data", paths.Data(), writable(paths.Data()))
	found.add("cache", paths.Cache(), writable(paths.Cache()))
	return found
}

func (f *findings) examineModel(ctx context.Context, c *config.Config) {
	secrets := c.Secrets()
	r := c.Resolver(secrets)
	models, err := r.Models(ctx)
	if err != nil {
		f.add("model", "", err)
		return
	}
	m := models[0]
	window := fmt.Sprintf("%s, with a context window of %d tokens", m.Name, m.ContextWindow)
	if m.Assumed {
		f.warn("model", window+" assumed; set --context-window")
	} else {
		f.add("model", window, nil)
	}
	p, id, _ := r.Parse(m.Name) // Models has parsed it
	p.Move(r.BaseURL)
	served, err := r.List(ctx, &p)
	switch failure, _ := errors.AsType[*llm.Error](err); {
	case failure != nil && failure.Fault == llm.FaultNotFound:
		f.warn("server", fmt.Sprintf("%s does not list its models, so the key and the id are unchecked", p.BaseURL))
	case err != nil:
		f.add("server", "", errors.New(secrets.Hide(err.Error())))
	case len(served) > 1 && !slices.ContainsFunc(served, func(s provider.Served) bool { return strings.HasPrefix(s.ID, id) }):
		f.warn("server", fmt.Sprintf("%s does not list %s; see `bamboo models %s`", p.BaseURL, id, p.Name))
	default:
		f.add("server", fmt.Sprintf("%s answers", p.BaseURL), nil)
	}
}

func (f *findings) examineServers(ctx context.Context, c *config.Config) {
	rows, _ := serverRows(ctx, c) // the profile has been checked
	for _, row := range rows {
		switch detail := row.Name + ": " + row.summary(); {
		case row.Error == "":
			f.add("mcp", detail, nil)
		case row.Required:
			f.add("mcp", "", errors.New(detail))
		default:
			f.warn("mcp", detail)
		}
	}
}

func (f *findings) examineSandbox(box *toolbox.Toolbox) {
	confinement := box.Rights.Policy.Sandbox
	if confinement == policy.Off {
		f.warn("sandbox", "switched off, so commands run with all your rights")
		return
	}
	support, err := box.ProbeSandbox()
	if confinement == policy.Missing {
		f.add("sandbox", "", fmt.Errorf("%w; commands will ask, and an unattended run needs --sandbox none", err))
		return
	}
	f.add("sandbox", support.Backend, err)
	for _, gap := range support.Gaps {
		f.warn("sandbox", gap)
	}
}

func writable(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	probe, err := os.CreateTemp(dir, "probe")
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}
