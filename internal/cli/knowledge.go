package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gate"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/toolbox"
	"github.com/bamboo/bamboo/internal/tools/knowledge"
)

func (a *app) knowledgeCommand() *cobra.Command {
	add := a.knowledgeAddCommand()
	search := a.knowledgeSearchCommand()
	return group("knowledge", "Index documents and search them", add.Example+"\n"+search.Example,
		add,
		search,
		a.knowledgeListCommand(),
		a.knowledgeRemoveCommand(),
	)
}

// offerOnlyKnowledge gives a profile the knowledge tools and no others, whatever it offered before.
func offerOnlyKnowledge(p *profile.Profile) {
	if p.Knowledge == nil {
		p.Knowledge = &profile.Knowledge{}
	}
	p.Tools.Allowed = []string{"knowledge_*"}
	p.Tools.Disallowed = nil
}

func (a *app) knowledgeAddCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add SOURCE...",
		Short: "Index files, folders or URLs",
		Long: "Index files, folders or URLs for this workspace. " +
			"An agent can search them if its profile has a `knowledge` key, even an empty one.",
		Example: `  bamboo knowledge add runbooks
  bamboo knowledge add --allow 'http_request(go.dev)' https://go.dev/ref/mem`,
		Args: cobra.MinimumNArgs(1),
	}
	return a.withAdjustedToolbox(cmd, offerOnlyKnowledge, a.addKnowledge)
}

func (a *app) addKnowledge(ctx context.Context, box *toolbox.Toolbox, sources []string) error {
	var reports []knowledge.Report
	var lines []string
	for _, source := range sources {
		input := map[string]string{"source": source}
		report, err := callForData[knowledge.Report](ctx, box, "knowledge_load", input)
		if err != nil {
			return err
		}
		reports = append(reports, report)
		lines = append(lines, report.String())
	}
	return a.report(reports, strings.Join(lines, "\n"))
}

func (a *app) knowledgeSearchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "search QUESTION",
		Short:   "Find passages",
		Example: `  bamboo knowledge search "why do exports time out?"`,
		Args:    cobra.MinimumNArgs(1),
	}
	limit := cmd.Flags().IntP("limit", "n", 5, "show `N` passages")
	run := func(ctx context.Context, box *toolbox.Toolbox, args []string) error {
		return a.searchKnowledge(ctx, box, knowledge.Query{Query: strings.Join(args, " "), Limit: *limit})
	}
	return a.withAdjustedToolbox(cmd, offerOnlyKnowledge, run)
}

func (a *app) searchKnowledge(ctx context.Context, box *toolbox.Toolbox, query knowledge.Query) error {
	found, err := callForData[knowledge.SearchResult](ctx, box, "knowledge_search", query)
	if err != nil {
		return err
	}

	// The notes go to standard error, so that standard output holds only the passages.
	for _, note := range found.Notes {
		a.ui().Warn(note)
	}
	withoutNotes := knowledge.SearchResult{Hits: found.Hits}
	return a.report(found.Hits, withoutNotes.String())
}

func (a *app) knowledgeListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List what is indexed",
		Example: "  bamboo knowledge list -o json",
		Args:    cobra.NoArgs,
	}
	return a.withAdjustedToolbox(cmd, offerOnlyKnowledge, a.listKnowledge)
}

func (a *app) listKnowledge(ctx context.Context, box *toolbox.Toolbox, _ []string) error {
	sources, err := box.Knowledge.List(ctx)
	if err != nil {
		return err
	}
	return list(a, sources, "SOURCE, DOCUMENTS, PASSAGES, UPDATED", knowledgeSourceCells)
}

func knowledgeSourceCells(source knowledge.Source) []string {
	return []string{
		source.Source,
		strconv.Itoa(source.Documents),
		strconv.Itoa(source.Passages),
		source.Updated.Local().Format("2006-01-02 15:04"),
	}
}

// removedKnowledge is the output of `knowledge rm`.
type removedKnowledge struct {
	Documents int `json:"removed"`
}

func (a *app) knowledgeRemoveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "rm SOURCE",
		Short:   "Take a source out of the index",
		Example: "  bamboo knowledge rm runbooks/old",
		Args:    cobra.ExactArgs(1),
	}
	return a.withAdjustedToolbox(cmd, offerOnlyKnowledge, a.removeKnowledge)
}

func (a *app) removeKnowledge(ctx context.Context, box *toolbox.Toolbox, args []string) error {
	source := args[0]
	documents, err := box.Knowledge.Remove(ctx, source)
	if err != nil {
		return err
	}
	if documents == 0 {
		return usage(fmt.Errorf("%s is not in the index; `bamboo knowledge list` shows what is", source))
	}
	return a.report(removedKnowledge{Documents: documents}, "removed "+text.Count(documents, "document"))
}

// callForData calls a tool through the gate, and decodes the data of its result. A denial, refused arguments and
// a failure each give an error with its own exit code.
func callForData[T any](ctx context.Context, box *toolbox.Toolbox, tool string, input any) (T, error) {
	var data T
	result := box.Gate.Call(ctx, llm.Call{ID: "call", Name: tool, Input: llm.JSON(input)}).End

	// The arguments are checked before anything is decided about a call.
	argumentsRefused := result.IsError && result.Decision == ""
	switch {
	case ctx.Err() != nil:
		return data, context.Cause(ctx)
	case result.Denied():
		message := "not allowed " + gate.Explain(result.Rule, result.AllowFlag)
		return data, &event.Stop{Reason: event.ReasonDenied, Message: message}
	case argumentsRefused:
		return data, usage(errors.New(result.Output))
	case result.IsError || result.Data == nil:
		return data, errors.New(result.Output)
	}

	err := json.Unmarshal(result.Data, &data)
	return data, err
}
