// Package login takes a person from nothing to a working model: a provider, its key, a test, and a default.
package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/keystore"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/provider"
	"github.com/bamboo/bamboo/internal/text"
)

// MaxKeySize is in bytes. The longest real keys, which are Bedrock's, have a few thousand.
const MaxKeySize = 16_000

// Request is what is known before any question is asked. All of it may be left out if there is a dialog.
type Request struct {
	Provider string
	Key      string
	BaseURL  string
	// Model is the id of the model to make the default, with or without its provider.
	Model     string
	NoKeyring bool
	// Dialog is nil if there is nobody to ask.
	Dialog Dialog
}

// Result says what has been stored.
type Result struct {
	Provider string `json:"provider"`
	// BaseURL is empty for the provider's usual address.
	BaseURL string `json:"base_url,omitempty"`
	// Store is "keyring", "file", or "none" for a server that needs no key.
	Store  string `json:"store"`
	Tested bool   `json:"tested"`
	// Model is the new default, if one was chosen.
	Model string `json:"model,omitempty"`

	Warnings []string `json:"-"`
}

// String tells a person the result.
func (r Result) String() string {
	places := map[string]string{
		"keyring": "Its key is in the system's keyring.",
		"file":    "Its key is in " + keystore.Path() + ", which only you can read.",
		"none":    "It has no key.",
	}
	where := r.Provider
	if r.BaseURL != "" {
		where += " at " + r.BaseURL
	}
	said := fmt.Sprintf("Logged in to %s. %s", where, places[r.Store])
	if r.Model != "" {
		said += fmt.Sprintf("\nThe default model is now %s, in %s.", r.Model, profile.UserConfig())
	}
	return said
}

// attempt is one login under way.
type attempt struct {
	Request
	resolver provider.Resolver
	provider provider.Provider
	// served is empty if the provider does not list its models.
	served []provider.ServedModel
	result Result
}

// Run asks for what the request lacks, tests the key and stores it. A key that is refused is not stored.
func Run(ctx context.Context, c *config.Config, request Request) (Result, error) {
	a := &attempt{Request: request, resolver: c.Resolver(c.Secrets())}
	if err := a.findProvider(ctx); err != nil {
		return Result{}, err
	}
	if err := a.findAddress(ctx); err != nil {
		return Result{}, err
	}
	if err := a.findKey(ctx); err != nil {
		return Result{}, err
	}
	if err := a.test(ctx); err != nil {
		return Result{}, err
	}
	if err := a.store(ctx); err != nil {
		return Result{}, err
	}
	err := a.setDefaultModel(ctx)
	return a.result, err
}

func usage(format string, args ...any) error {
	return event.UsageError{Err: fmt.Errorf(format, args...)}
}

func (a *attempt) warn(format string, args ...any) {
	a.result.Warnings = append(a.result.Warnings, fmt.Sprintf(format, args...))
}

func (a *attempt) findProvider(ctx context.Context) error {
	var names []string
	for _, p := range provider.All(a.resolver.Profile) {
		if p.TakesKey() || p.Local {
			names = append(names, p.Name)
		}
	}

	var err error
	if a.Provider == "" && a.Dialog != nil {
		a.Provider, err = choose(ctx, a.Dialog, "Which provider? Type its number or name: ", names)
		if err != nil {
			return err
		}
	}
	if a.Provider == "" {
		return usage("name a provider, as in `bamboo login anthropic`; they are %s", strings.Join(names, ", "))
	}

	a.provider, err = a.resolver.Provider(a.Provider)
	if err != nil {
		return event.UsageError{Err: err}
	}
	if !slices.Contains(names, a.Provider) {
		return usage("%s takes no key; run `gcloud auth application-default login`, and set GOOGLE_CLOUD_PROJECT",
			a.Provider)
	}
	a.result.Provider = a.Provider
	a.Model = strings.TrimPrefix(a.Model, a.Provider+"/")
	return nil
}

// findAddress takes a variable's address only for the provider that a run would take it for.
func (a *attempt) findAddress(ctx context.Context) error {
	if a.BaseURL == "" && a.Provider == cmp.Or(config.Provider(a.resolver.Profile.Model), "compat") {
		a.BaseURL = a.resolver.BaseURL
	}
	a.provider.SetBaseURL(a.BaseURL)
	if !a.provider.LacksAddress() {
		return nil
	}
	if a.Dialog == nil {
		return usage("%s has no address; add --base-url URL", a.Provider)
	}

	var err error
	a.BaseURL, err = a.Dialog.Ask(ctx, Question{Text: "Its address, starting with http:// or https://: "})
	a.provider.SetBaseURL(a.BaseURL)
	return err
}

func (a *attempt) findKey(ctx context.Context) error {
	if a.Key == "" && a.Dialog != nil && a.provider.TakesKey() {
		whose := cmp.Or(a.provider.OtherAddress().String(), a.Provider)
		question := Question{Text: "Paste the key for " + whose + ". It is not shown: ", Secret: true}
		if a.provider.KeyOptional {
			question.Text = "Paste the key for " + whose + ", or press Enter for none. It is not shown: "
		}
		var err error
		a.Key, err = a.Dialog.Ask(ctx, question)
		if err != nil {
			return err
		}
	}

	a.Key = strings.TrimSpace(a.Key)
	switch {
	case a.Key == "" && !a.provider.KeyOptional:
		return usage("%s needs a key; paste it at a terminal, or pipe it to `bamboo login %[1]s --with-key`",
			a.Provider)
	case len(a.Key) > MaxKeySize:
		return usage("that is over %s, and so is no key; give the key alone", text.Size(MaxKeySize))
	case strings.ContainsFunc(a.Key, func(r rune) bool { return r <= ' ' || r > '~' }):
		return usage("the key holds a space, a line break or a character that no key has; give the key alone")
	}
	return nil
}

// test fails only if the key is refused, or the settings cannot work. A server that is down says nothing of the key.
func (a *attempt) test(ctx context.Context) error {
	id := a.Model
	if id == "" {
		id = a.provider.DefaultModel
	}
	served, err := a.resolver.TryKey(ctx, a.provider.WithKey(a.Key), id)
	failure, isFromServer := errors.AsType[*llm.Error](err)

	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil:
		a.served = served
		a.result.Tested = true
		if a.Dialog != nil {
			a.Dialog.Say(a.Provider + " has accepted it.")
		}
	case isFromServer && failure.Fault == llm.FaultAuth:
		return fmt.Errorf("%s refused the key, so it is not stored: %s; check it, and try again",
			a.Provider, a.resolver.Secrets.Hide(failure.Message))
	case errors.Is(err, provider.ErrUntested):
		a.warn("the key is not tested, since %s does not list its models; name one with --model", a.Provider)
	case isFromServer:
		a.warn("the login is not tested: %s; `bamboo doctor` tries again", a.resolver.Secrets.Hide(err.Error()))
	default:
		return event.UsageError{Err: err}
	}
	return nil
}

func (a *attempt) store(ctx context.Context) error {
	address := a.provider.OtherAddress()
	a.result.BaseURL = address.String()
	given := keystore.Login{Variable: a.provider.KeyVariable(), BaseURL: string(address), Key: a.Key}
	stored, err := keystore.Save(ctx, a.Provider, given, !a.NoKeyring)
	if err != nil {
		return err
	}

	switch {
	case stored.InKeyring:
		a.result.Store = "keyring"
	case stored.HasKey():
		a.result.Store = "file"
	default:
		a.result.Store = "none"
	}
	if other := a.provider.OtherKey(); other != "" {
		a.warn("%s is set, and is used in place of this login", other)
	}
	return nil
}

func (a *attempt) setDefaultModel(ctx context.Context) error {
	if a.Model == "" && a.Dialog != nil {
		if err := a.chooseModel(ctx); err != nil {
			return err
		}
	}
	if a.Model == "" {
		if a.provider.DefaultModel == "" && !a.provider.Local && a.resolver.Profile.Model == "" {
			a.warn("no default model is set; log in with --model ID, or run with -m %s/ID", a.Provider)
		}
		return nil
	}

	// A server with a single model commonly answers to any id.
	isListed := slices.ContainsFunc(a.served, func(m provider.ServedModel) bool {
		return strings.HasPrefix(m.ID, a.Model)
	})
	if len(a.served) > 1 && !isListed {
		a.warn("%s does not list %s; see `bamboo models %[1]s`", a.Provider, a.Model)
	}

	name := a.Provider + "/" + a.Model
	if err := profile.SetKey(profile.UserConfig(), "model", name); err != nil {
		return fmt.Errorf("the login is stored, and the default model is not: %w", err)
	}
	a.result.Model = name
	return nil
}

// chooseModel offers the provider's own default first. Enter takes that, unless the user already has a model.
func (a *attempt) chooseModel(ctx context.Context) error {
	var ids []string
	if a.provider.DefaultModel != "" {
		ids = append(ids, a.provider.DefaultModel)
	}
	for _, model := range a.served {
		if !slices.Contains(ids, model.ID) && !strings.Contains(model.ID, "embed") {
			ids = append(ids, model.ID)
		}
	}

	present := a.resolver.Profile.Model
	question := "Which model should be the default? Type its id: "
	switch {
	case present != "":
		question = "Which model should be the default? Enter keeps " + present + ": "
	case len(ids) > 0:
		question = "Which model should be the default? Enter takes " + ids[0] + ": "
	}

	chosen, err := choose(ctx, a.Dialog, question, ids)
	if chosen == "" && present == "" && len(ids) > 0 {
		chosen = ids[0]
	}
	a.Model = strings.TrimPrefix(chosen, a.Provider+"/")
	return err
}
