package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/schedule"
	"github.com/bamboo/bamboo/internal/serve"
	"github.com/bamboo/bamboo/internal/text"
)

const serveHelp = `Run the jobs of FILE, at set times and on webhooks, printing a line for each run:

  jobs:
    morning: {cron: "0 7 * * *", prompt: Report the failed jobs, notify: [team]}
    triage:
      webhook: {auth: bearer, secret: "${HOOK_TOKEN}", key: "{{.event.groupKey}}"}
      prompt: "Investigate: {{.event.alerts}}"
      flags: [--max-cost, "1", --on-ask, pause]
  notify:
    team: {url: "${CHAT_URL}"}

The file is read again when it changes. The flags of ` + "`bamboo run`" + ` that are given here apply to every job.
With BAMBOO_SERVE_TOKEN set, runs can be read and approvals answered over HTTP.
A signal interrupts the runs under way, records them, and exits 0. Queued events wait for the next start.`

type serveFlags struct {
	check bool
	task  *taskFlags
}

// listenFlags have variables, and say how the server is reached.
var listenFlags = []string{"listen", "tls-cert", "tls-key"}

func newServeFlags(flags *pflag.FlagSet) *serveFlags {
	f := &serveFlags{}
	flags.String("listen", "127.0.0.1:8787", "take requests at this `HOST:PORT`")
	flags.String("tls-cert", "", "speak TLS, with the certificate in this PEM `FILE`")
	flags.String("tls-key", "", "the `FILE` of that certificate's key")
	flags.BoolVar(&f.check, "check", false, "only check the file and those that it names; the exit code is 2 if wrong")
	f.task = newTaskFlags(flags)
	newEngineFlags(flags, f.task.profileFlags) // [serveFlags.commonArgs] passes them on to the jobs.
	return f
}

func (a *app) serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve FILE",
		Short: "Run a file of jobs, at set times and on webhooks",
		Long:  serveHelp,
		Example: `  bamboo serve jobs.yaml --check
  bamboo serve jobs.yaml --listen 127.0.0.1:8787 --otel`,
		Args: cobra.ExactArgs(1),
	}
	f := newServeFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.serve(cmd.Context(), f, args[0])
	}
	return cmd
}

// checkedJobs is what `serve --check` prints as JSON.
type checkedJobs struct {
	Status string   `json:"status"`
	Jobs   []string `json:"jobs"`
}

// serve becomes bamboo-temporal if a job needs that, with all as it was when the command started.
func (a *app) serve(ctx context.Context, f *serveFlags, path string) error {
	firstFolder, err := os.Getwd()
	if err != nil {
		return err
	}
	token, err := proc.TakeVariable(config.ServeTokenVariable)
	if err != nil && !f.check {
		a.ui().Warn(fmt.Sprintf("a job that has no sandbox can read %s from this process: %v",
			config.ServeTokenVariable, err))
	}

	err = a.serveFile(ctx, f, paths.Abs(firstFolder, path), strings.TrimSpace(token))
	if !errors.Is(err, serve.ErrHandOver) {
		return err
	}
	if err := errors.Join(os.Chdir(firstFolder), os.Setenv(config.ServeTokenVariable, token)); err != nil {
		return err
	}
	return a.requireBroker()
}

func (a *app) serveFile(ctx context.Context, f *serveFlags, path, token string) error {
	// These take their paths from the current folder, which loading the jobs changes.
	certificate, err := f.certificate()
	if err != nil {
		return usage(err)
	}
	loader := &jobLoader{app: a, path: path, common: f.commonArgs(), onlyChecks: f.check}

	jobs, err := loader.load(a.warnings)
	if err != nil {
		return usage(err)
	}
	if f.check {
		checked := checkedJobs{Status: "ok", Jobs: []string{}}
		for _, job := range jobs.Jobs {
			checked.Jobs = append(checked.Jobs, job.Name)
		}
		return a.report(checked, fmt.Sprintf("%s: ok, %s", filepath.Base(path), text.Count(len(jobs.Jobs), "job")))
	}

	address := f.task.viper().GetString("listen")
	listener, err := serve.Listen(ctx, address, certificate)
	if err != nil {
		return usage(fmt.Errorf("cannot listen on %s: %w; give --listen a free HOST:PORT", address, err))
	}
	defer listener.Close()

	server, err := serve.New(jobs, serve.Options{
		// Each run gives the warnings about its own profile.
		Load:   func() (*serve.Jobs, error) { return loader.load(func(event.Event) {}) },
		Do:     loader.do,
		Token:  token,
		Report: a.jobReporter(),
		Note:   a.noteUnlessQuiet,
		Warn:   a.ui().Warn,
	})
	if err != nil {
		return err
	}
	a.announceServer(listener.Addr(), certificate != nil, len(jobs.Jobs))
	return server.Run(ctx, listener)
}

// certificate returns nil if the flags name none.
func (f *serveFlags) certificate() (*serve.Certificate, error) {
	certFile := f.task.viper().GetString("tls-cert")
	keyFile := f.task.viper().GetString("tls-key")
	if certFile == "" && keyFile == "" {
		return nil, nil
	}
	if certFile == "" || keyFile == "" {
		return nil, errors.New("--tls-cert and --tls-key go together; give both")
	}
	folder, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	return serve.LoadCertificate(paths.Abs(folder, certFile), paths.Abs(folder, keyFile))
}

// announceServer speaks even with --quiet, since nothing else tells the port that the system has picked.
func (a *app) announceServer(address net.Addr, hasTLS bool, jobs int) {
	scheme := "http"
	if hasTLS {
		scheme = "https"
	}
	a.ui().Note(fmt.Sprintf("serving %s, listening on %s://%s", text.Count(jobs, "job"), scheme, address))

	if tcp, ok := address.(*net.TCPAddr); ok && !tcp.IP.IsLoopback() && !hasTLS {
		a.ui().Warn("other machines can reach this address, and tokens travel to it in clear; " +
			"give --tls-cert and --tls-key, unless a proxy in front has TLS")
	}
}

// jobReporter returns a function that prints a line for a run. Any goroutine may call it.
func (a *app) jobReporter() func(*schedule.Run) {
	var printing sync.Mutex
	return func(run *schedule.Run) {
		printing.Lock()
		defer printing.Unlock()
		line := text.OneLine(strings.Join(jobRunCells(run), " "))
		_ = a.report(run, line) // The run is on record even if nobody reads this line.
	}
}
