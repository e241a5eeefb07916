package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/provider"
	"github.com/bamboo/bamboo/internal/ui"
)

// modelRow is a model as `models` prints it. What is not known about the model is nil.
type modelRow struct {
	ID            string     `json:"id"`
	ContextWindow *int       `json:"context_window"`
	Price         *llm.Price `json:"price"`
}

func newModelRow(name string, info llm.Info) modelRow {
	row := modelRow{ID: name, Price: info.Price}
	if !info.Assumed {
		row.ContextWindow = &info.ContextWindow
	}
	return row
}

func (r modelRow) cells() []string {
	const unknown = "?"

	window := unknown
	if r.ContextWindow != nil {
		window = ui.Tokens(*r.ContextWindow)
	}
	if r.Price == nil {
		return []string{r.ID, window, unknown, unknown}
	}
	return []string{r.ID, window, fmt.Sprintf("$%.2f", r.Price.Input), fmt.Sprintf("$%.2f", r.Price.Output)}
}

func (a *app) modelsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "models [PROVIDER]",
		Short: "List models, with their context windows and prices",
		Long: "List the models that bamboo knows, or ask PROVIDER which it serves. Any other id works too.\n" +
			"Prices are US dollars per million tokens, as of " + provider.CatalogDate + ".",
		Example: `  bamboo models
  bamboo models ollama
  bamboo models compat --base-url http://localhost:8000/v1
  bamboo models --selected`,
		Args: cobra.MaximumNArgs(1),
	}
	selected := cmd.Flags().Bool("selected", false, "list only the model that a run would use, and its fallback")
	f := newProfileFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.listModels(cmd.Context(), f, args, *selected)
	}
	return cmd
}

func (a *app) listModels(ctx context.Context, f *profileFlags, args []string, onlySelected bool) error {
	c, err := f.load(a.warnings)
	if err != nil {
		return err
	}
	resolver := c.Resolver(c.Secrets())

	var rows []modelRow
	switch {
	case onlySelected:
		rows, err = selectedModels(ctx, resolver)
	case len(args) > 0:
		rows, err = servedModels(ctx, resolver, args[0])
	default:
		rows, err = knownModels(resolver)
	}
	if err != nil {
		return err
	}
	return list(a, rows, "MODEL, WINDOW, INPUT, OUTPUT", modelRow.cells)
}

// selectedModels returns the model that a run would use, then its fallback if it has one.
func selectedModels(ctx context.Context, resolver provider.Resolver) ([]modelRow, error) {
	models, err := resolver.Models(ctx)
	if err != nil {
		return nil, usage(err)
	}

	var rows []modelRow
	for _, model := range models {
		rows = append(rows, newModelRow(model.Name, model.Info))
	}
	return rows, nil
}

// servedModels asks a provider which models it serves.
func servedModels(ctx context.Context, resolver provider.Resolver, providerName string) ([]modelRow, error) {
	server, err := resolver.Provider(providerName)
	if err != nil {
		return nil, usage(err)
	}
	server.SetBaseURL(resolver.BaseURL)

	served, err := resolver.List(ctx, &server)
	if _, fromServer := errors.AsType[*llm.Error](err); fromServer {
		return nil, err
	}
	if err != nil {
		return nil, usage(err)
	}

	var rows []modelRow
	for _, model := range served {
		info := resolver.Describe(&server, model.ID)
		if model.ContextWindow != 0 {
			info.ContextWindow = model.ContextWindow
			info.Assumed = false
		}
		rows = append(rows, newModelRow(providerName+"/"+model.ID, info))
	}
	return rows, nil
}

// knownModels returns the models of the catalog, then those that only the profile describes.
func knownModels(resolver provider.Resolver) ([]modelRow, error) {
	var names []string
	for _, known := range provider.Catalog() {
		names = append(names, known.Provider+"/"+known.ID)
	}
	for _, name := range slices.Sorted(maps.Keys(resolver.Profile.Models)) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}

	var rows []modelRow
	for _, name := range names {
		server, id, err := resolver.Parse(name)
		if err != nil {
			return nil, usage(err)
		}
		rows = append(rows, newModelRow(name, resolver.Describe(&server, id)))
	}
	return rows, nil
}
