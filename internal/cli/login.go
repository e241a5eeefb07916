package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/bamboo/bamboo/internal/keystore"
	"github.com/bamboo/bamboo/internal/login"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/ui"
)

type loginFlags struct {
	profile   *profileFlags
	withKey   bool
	noKeyring bool
}

func (a *app) loginCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "login [PROVIDER]",
		Short: "Store a provider's key, and choose a model",
		Long: `Ask for a provider and its key, test the key, and offer to set the default model. The key goes to the
system's keyring or, if there is none, to a file that only you can read. A variable beats a stored key.`,
		Example: `  bamboo login
  pass show anthropic | bamboo login anthropic --with-key
  bamboo login compat --base-url http://localhost:8000/v1 --model Qwen3.5-32B`,
		Args: cobra.MaximumNArgs(1),
	}
	f := &loginFlags{profile: newProfileFlags(cmd.Flags())}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = !slices.Contains([]string{"model", "base-url", "profile"}, flag.Name)
	})
	cmd.Flags().Lookup("model").Usage = "make the model with this `ID` the default"
	cmd.Flags().BoolVar(&f.withKey, "with-key", false, "read the key from standard input, and ask nothing")
	cmd.Flags().BoolVar(&f.noKeyring, "no-keyring", false, "store the key in the file, which cron jobs can read too")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.logInToProvider(cmd.Context(), f, args)
	}
	return cmd
}

func (a *app) logInToProvider(ctx context.Context, f *loginFlags, args []string) error {
	c, err := f.profile.load(a.warnings)
	if err != nil {
		return err
	}

	request := login.Request{NoKeyring: f.noKeyring}
	if len(args) > 0 {
		request.Provider = args[0]
	}
	if flag := f.profile.flags.Lookup("model"); flag.Changed { // BAMBOO_MODEL is no wish to change the default.
		request.Model = flag.Value.String()
	}
	if f.profile.flags.Changed("base-url") {
		request.BaseURL = c.BaseURL
	}
	// A key that is typed must not be echoed, whatever the flags say.
	if ui.IsTerminal(os.Stdin) {
		request.Dialog = terminalDialog{printer: a.ui()}
	} else if f.withKey {
		request.Key, err = readKey(ctx)
		if err != nil {
			return err
		}
	}

	result, err := login.Run(ctx, c, request)
	for _, warning := range result.Warnings {
		a.ui().Warn(warning)
	}
	if err != nil {
		return err
	}
	return a.report(result, result.String())
}

// readKey reads standard input to its end.
func readKey(ctx context.Context) (string, error) {
	ended := make(chan pipedInput, 1)
	go func() {
		data, err := paths.ReadAll(os.Stdin, login.MaxKeySize)
		ended <- pipedInput{data: data, err: err}
	}()

	select {
	case input := <-ended:
		key, decodeErr := text.Clean(input.data)
		if err := errors.Join(input.err, decodeErr); err != nil {
			return "", usage(fmt.Errorf("cannot read a key from standard input: %w; give the key alone", err))
		}
		return key, nil
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// terminalDialog is the [login.Dialog] of a command.
type terminalDialog struct {
	printer *ui.Printer
}

func (d terminalDialog) Say(line string) {
	fmt.Fprintln(d.printer.Log, text.Printable(line))
}

func (d terminalDialog) Ask(ctx context.Context, question login.Question) (string, error) {
	if question.Secret {
		return ui.ReadSecret(ctx, os.Stdin, d.printer.Log, question.Text)
	}
	fmt.Fprint(d.printer.Log, text.Printable(question.Text))
	return ui.ReadLine(ctx, os.Stdin)
}

// logoutState is the output of `logout`.
type logoutState struct {
	Provider string `json:"provider"`
	Removed  bool   `json:"removed"`
}

func (a *app) logoutCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "logout PROVIDER",
		Short:   "Remove a provider's stored key",
		Example: "  bamboo logout anthropic",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.logOutOfProvider(cmd.Context(), args[0])
		},
	}
}

func (a *app) logOutOfProvider(ctx context.Context, name string) error {
	removed, err := keystore.Remove(ctx, name)
	if err != nil {
		return err
	}
	state := logoutState{Provider: name, Removed: removed}
	if removed {
		return a.report(state, "Logged out of "+name+".")
	}

	// A slip of the name must not pass for a key that is gone.
	logins, err := keystore.All()
	if err != nil {
		return err
	}
	for stored := range logins {
		if _, isNear := text.Nearest(name, []string{stored}); isNear {
			return usage(fmt.Errorf("no login is stored for %q; did you mean %q?", name, stored))
		}
	}
	return a.report(state, "No login is stored for "+name+".")
}
