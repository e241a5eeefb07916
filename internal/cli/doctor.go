package cli

import (
	"cmp"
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
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/toolbox"
)

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the set-up",
		Long: `Check the profile, the model's key and server, the machine, and what was found of
other agents' files. It starts the MCP and language servers, and tries each database, endpoint and
knowledge source. It spends no tokens. The exit code is 1 if a check fails.

It lists the hosts that --allow-host registries opens, by package tool. It contacts them only
if a rule allows registries and a tool has yet to be tried, or with --relearn-registries.`,
		Example: `  bamboo doctor
  bamboo doctor -m ollama/qwen3 -o json
  bamboo doctor --allow-host registries`,
		Args: cobra.NoArgs,
	}
	f := newProfileFlags(cmd.Flags())
	var d doctor
	cmd.Flags().BoolVar(&d.relearnRegistries, "relearn-registries", false,
		"have each package tool download a small package again, and keep only the hosts that it contacts now")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.checkSetup(cmd.Context(), &d, f)
	}
	return cmd
}

func (a *app) checkSetup(ctx context.Context, d *doctor, f *profileFlags) error {
	d.checkAll(ctx, f)

	if err := list(a, d.findings, "", finding.cells); err != nil {
		return err
	}
	if slices.ContainsFunc(d.findings, finding.failed) {
		return exitCode(event.ExitError)
	}
	return nil
}

// finding is the outcome of one of doctor's checks.
type finding struct {
	Name   string        `json:"name"`
	Status findingStatus `json:"status"`
	Detail string        `json:"detail"`
	*registryDetails
}

type findingStatus string

const (
	findingOK   findingStatus = "ok"
	findingWarn findingStatus = "warn"
	findingFail findingStatus = "fail"
)

func (f finding) failed() bool {
	return f.Status == findingFail
}

func (f finding) cells() []string {
	return []string{string(f.Status), f.Name, f.Detail}
}

// doctor makes the checks, and keeps their findings in the order in which they are printed.
type doctor struct {
	relearnRegistries bool

	findings []finding
	// profileWarnings are those given while the profile was loaded and its toolbox opened, each once.
	profileWarnings []string
}

func (d *doctor) pass(name, detail string) {
	d.findings = append(d.findings, finding{Name: name, Status: findingOK, Detail: detail})
}

func (d *doctor) warn(name, detail string) {
	d.findings = append(d.findings, finding{Name: name, Status: findingWarn, Detail: detail})
}

func (d *doctor) fail(name, detail string) {
	d.findings = append(d.findings, finding{Name: name, Status: findingFail, Detail: detail})
}

// collectWarning is the sink for the events of loading.
func (d *doctor) collectWarning(e event.Event) {
	warning, ok := e.Body.(event.Warning)
	if ok && !slices.Contains(d.profileWarnings, warning.Message) {
		d.profileWarnings = append(d.profileWarnings, warning.Message)
	}
}

// checkAll goes on after a failure, unless it is the profile that is wrong.
func (d *doctor) checkAll(ctx context.Context, f *profileFlags) {
	d.pass("version", buildInfo().String())

	box, closeBox, err := d.openProfile(f)
	if err != nil {
		d.fail("profile", err.Error())
		return
	}
	defer closeBox()
	c := box.Config
	d.pass("profile", strings.Join(c.Profile.Files, ", "))
	d.pass("workspace", c.Workspace)

	d.checkForeignFiles(box)
	for _, warning := range d.profileWarnings {
		d.warn("profile", warning)
	}
	d.checkMCPServers(ctx, c)
	d.checkLanguageServers(ctx, box)
	d.checkDependencies(ctx, box)
	d.checkModel(ctx, c)
	d.checkSandbox(box)
	d.checkAccess(box)
	d.checkRegistries(ctx, box)
	d.checkShell()
	d.checkFolder("data", paths.Data())
	d.checkFolder("cache", paths.Cache())
}

// openProfile loads the profile and opens its toolbox, which the caller closes with the function returned.
func (d *doctor) openProfile(f *profileFlags) (*toolbox.Toolbox, func(), error) {
	c, err := f.load(d.collectWarning)
	if err != nil {
		return nil, nil, err
	}
	if err := c.CheckModels(); err != nil {
		return nil, nil, err
	}
	return agent.OpenToolbox(c, agent.Options{Events: d.collectWarning})
}

// checkForeignFiles reports what was found of other agents' files, and what was left out of them.
func (d *doctor) checkForeignFiles(box *toolbox.Toolbox) {
	for _, note := range box.Notes() {
		detail := note.String()
		if note.LeftOut == "" {
			d.pass(note.Kind, detail)
		} else {
			d.warn(note.Kind, detail)
		}

		// Some notes were also given as warnings, and need not be shown twice.
		d.profileWarnings = slices.DeleteFunc(d.profileWarnings, func(warning string) bool { return warning == detail })
	}
}

func (d *doctor) checkMCPServers(ctx context.Context, c *config.Config) {
	rows, _ := probeMCPServers(ctx, c) // Their settings were checked when the toolbox was opened.
	for _, row := range rows {
		detail := row.Name + ": " + row.summary()
		switch {
		case !row.failed():
			d.pass("mcp", detail)
		case row.Required:
			d.fail("mcp", detail)
		default:
			d.warn("mcp", detail)
		}
	}
}

func (d *doctor) checkModel(ctx context.Context, c *config.Config) {
	secrets := c.Secrets()
	resolver := c.Resolver(secrets)
	models, err := resolver.Models(ctx)
	if err != nil {
		d.fail("model", err.Error())
		return
	}

	model := models[0]
	detail := fmt.Sprintf("%s, with a context window of %d tokens", model.Name, model.ContextWindow)
	if model.Assumed {
		d.warn("model", detail+" assumed; set --context-window")
	} else {
		d.pass("model", detail)
	}
	d.checkModelServer(ctx, resolver, model.Name, secrets)
}

// checkModelServer asks the model's server for its list of models, which tests the key and spends no tokens.
func (d *doctor) checkModelServer(ctx context.Context, resolver provider.Resolver, model string, secrets *secret.Set) {
	server, id, _ := resolver.Parse(model) // The name came from the resolver, so it parses.
	server.SetBaseURL(resolver.BaseURL)

	served, err := resolver.List(ctx, &server)
	if failure, ok := errors.AsType[*llm.Error](err); ok && failure.Fault == llm.FaultNotFound {
		detail := fmt.Sprintf("%s does not list its models, so the key and the id are unchecked",
			cmp.Or(server.BaseURL.String(), server.Name))
		d.warn("server", detail)
		return
	}
	if err != nil {
		d.fail("server", secrets.Hide(err.Error()))
		return
	}

	// A server with a single model commonly answers to any id.
	listed := slices.ContainsFunc(served, func(s provider.ServedModel) bool { return strings.HasPrefix(s.ID, id) })
	if len(served) > 1 && !listed {
		d.warn("server", fmt.Sprintf("%s does not list %s; see `bamboo models %s`", server.BaseURL, id, server.Name))
		return
	}
	d.pass("server", fmt.Sprintf("%s answers", server.BaseURL))
}

func (d *doctor) checkSandbox(box *toolbox.Toolbox) {
	confinement := box.Rights.Policy.Sandbox
	if confinement == policy.Off {
		d.warn("sandbox", "switched off, so commands run with all your rights")
		return
	}

	support, err := box.ProbeSandbox()
	if confinement == policy.Missing {
		d.fail("sandbox", fmt.Sprintf("%v; commands will ask, and an unattended run needs --sandbox none", err))
		return
	}
	if err != nil {
		d.fail("sandbox", err.Error())
	} else {
		d.pass("sandbox", support.Backend)
	}
	for _, gap := range support.Gaps {
		d.warn("sandbox", gap)
	}
}

func (d *doctor) checkShell() {
	shell := proc.Shell("")[0]
	if !strings.Contains(shell, "bash") {
		d.warn("shell", "bash is not installed, so commands run in "+shell)
		return
	}
	d.pass("shell", shell)
}

func (d *doctor) checkFolder(name, dir string) {
	if err := tryWriting(dir); err != nil {
		d.fail(name, err.Error())
		return
	}
	d.pass(name, dir)
}

// tryWriting creates dir if it is missing, then makes a file in it and removes that again.
func tryWriting(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	probe, err := os.CreateTemp(dir, "probe")
	if err != nil {
		return err
	}
	closeErr := probe.Close()
	removeErr := os.Remove(probe.Name())
	return errors.Join(closeErr, removeErr)
}
