package cli

import (
	"cmp"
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
	cells := []string{r.ID, "?", "?", "?"}
	if r.ContextWindow != nil {
		cells[1] = ui.Tokens(*r.ContextWindow)
	}
	if r.Price != nil {
		cells[2], cells[3] = fmt.Sprintf("$%.2f", r.Price.Input), fmt.Sprintf("$%.2f", r.Price.Output)
	}
	return cells
}

func (a *app) modelsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "models [PROVIDER]",
		Short: "List models, with their context windows and prices",
		Long: "List the models that bamboo knows, or ask PROVIDER which it serves. Any other id works too.\n" +
			"Prices are US dollars per million tokens, as of " + provider.CatalogDate + ".",
		Example: "  bamboo models\n  bamboo models ollama\n  bamboo models compat --base-url http://localhost:8000/v1\n  bamboo models --selected",
		Args:    cobra.MaximumNArgs(1),
	}
	selected := cmd.Flags().Bool("selected", false, "list only the model that a run would use, and its fallback")
	f := newProfileFlags(cmd.Flags())
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c, err := f.load(a.warnings)
		if err != nil {
			return err
		}
		var rows []modelRow
		switch r := c.Resolver(c.Secrets()); {
		case *selected:
			rows, err = selectedModels(cmd.Context(), r)
		case len(args) > 0:
			rows, err = servedModels(cmd.Context(), r, args[0])
		default:
			rows, err = knownModels(r)
		}
		if err != nil {
			return err
		}
		return list(a, rows, "MODEL, WINDOW, INPUT, OUTPUT", modelRow.cells)
	}
	return cmd
}

func selectedModels(ctx context.Context, r provider.Resolver) (rows []modelRow, err error) {
	models, err := r.Models(ctx)
	for _, m := range models {
		rows = append(rows, newModelRow(m.Name, m.Info))
	}
	return rows, usage(err)
}

func servedModels(ctx context.Context, r provider.Resolver, name string) (rows []modelRow, err error) {
	p, err := r.Provider(name)
	if err != nil {
		return nil, usage(err)
	}
	p.Move(r.BaseURL)
	served, err := r.List(ctx, &p)
	for _, m := range served {
		info := r.Describe(&p, m.ID)
		info.ContextWindow, info.Assumed = cmp.Or(m.ContextWindow, info.ContextWindow), info.Assumed && m.ContextWindow == 0
		rows = append(rows, newModelRow(name+"/"+m.ID, info))
	}
	if _, fromServer := errors.AsType[*llm.Error](err); !fromServer {
		err = usage(err)
	}
	return rows, err
}

func knownModels(r provider.Resolver) (rows []modelRow, err error) {
	var names []string
	for _, known := range provider.Catalog() {
		names = append(names, known.Provider+"/"+known.ID)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Profile.Models)) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, name := range names {
		p, id, err := r.Parse(name)
		if err != nil {
			return nil, usage(err)
		}
		rows = append(rows, newModelRow(name, r.Describe(&p, id)))
	}
	return rows, nil
}
