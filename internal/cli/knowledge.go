package cli

import (
	"cmp"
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
	add := a.withKnowledge(&cobra.Command{
		Use: "add SOURCE...", Short: "Index files, folders or URLs", Args: cobra.MinimumNArgs(1),
		Long:    "Index files, folders or URLs for this workspace. An agent can search them if its profile has a `knowledge` key, even an empty one.",
		Example: "  bamboo knowledge add runbooks\n  bamboo knowledge add --allow 'http_request(go.dev)' https://go.dev/ref/mem",
	}, a.addKnowledge)
	search := &cobra.Command{Use: "search QUESTION", Short: "Find passages", Example: `  bamboo knowledge search "why do exports time out?"`, Args: cobra.MinimumNArgs(1)}
	limit := search.Flags().IntP("limit", "n", 5, "show `N` passages")
	a.withKnowledge(search, func(ctx context.Context, box *toolbox.Toolbox, args []string) error {
		var found knowledge.Found
		if err := call(ctx, box, "knowledge_search", llm.JSON(knowledge.Query{Query: strings.Join(args, " "), Limit: *limit}), &found); err != nil {
			return err
		}
		for _, note := range found.Notes {
			a.ui().Warn(note)
		}
		return a.report(found.Hits, knowledge.Found{Hits: found.Hits}.String())
	})
	listCmd := a.withKnowledge(&cobra.Command{Use: "list", Short: "List what is indexed", Example: "  bamboo knowledge list -o json", Args: cobra.NoArgs},
		func(ctx context.Context, box *toolbox.Toolbox, _ []string) error {
			sources, err := box.Knowledge.List(ctx)
			if err != nil {
				return err
			}
			return list(a, sources, "SOURCE, DOCUMENTS, PASSAGES, UPDATED", func(s knowledge.Source) []string {
				return []string{s.Source, strconv.Itoa(s.Documents), strconv.Itoa(s.Passages), s.Updated.Local().Format("2006-01-02 15:04")}
			})
		})
	remove := a.withKnowledge(&cobra.Command{Use: "rm SOURCE", Short: "Take a source out of the index", Example: "  bamboo knowledge rm runbooks/old", Args: cobra.ExactArgs(1)},
		func(ctx context.Context, box *toolbox.Toolbox, args []string) error {
			removed, err := box.Knowledge.Remove(ctx, args[0])
			if err != nil || removed == 0 {
				return cmp.Or(err, usage(fmt.Errorf("%s is not in the index; `bamboo knowledge list` shows what is", args[0])))
			}
			return a.report(map[string]int{"removed": removed}, "removed "+text.Count(removed, "document"))
		})
	return group("knowledge", "Index documents and search them", add.Example+"\n"+search.Example, add, search, listCmd, remove)
}

// withKnowledge is withToolbox with the knowledge tools and no others, whatever the profile offers.
func (a *app) withKnowledge(cmd *cobra.Command, run func(context.Context, *toolbox.Toolbox, []string) error) *cobra.Command {
	return a.withTools(cmd, func(p *profile.Profile) {
		p.Knowledge, p.Tools.Allowed, p.Tools.Disallowed = cmp.Or(p.Knowledge, &profile.Knowledge{}), []string{"knowledge_*"}, nil
	}, run)
}

func (a *app) addKnowledge(ctx context.Context, box *toolbox.Toolbox, sources []string) error {
	reports, lines := make([]knowledge.Report, len(sources)), []string{}
	for i, source := range sources {
		if err := call(ctx, box, "knowledge_load", llm.JSON(map[string]string{"source": source}), &reports[i]); err != nil {
			return err
		}
		lines = append(lines, reports[i].String())
	}
	return a.report(reports, strings.Join(lines, "\n"))
}

// call makes a call through the gate, and decodes its data. Its error has the exit code that `tools call` would.
func call[T any](ctx context.Context, box *toolbox.Toolbox, name string, input json.RawMessage, data *T) error {
	switch made := box.Gate.Call(ctx, llm.Call{ID: "call", Name: name, Input: input}).End; {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case made.Denied():
		return &event.Stop{Reason: event.ReasonDenied, Message: "not allowed " + gate.Explain(made.Rule, made.AllowFlag)}
	case made.IsError && made.Decision == "": // its arguments were refused
		return usage(errors.New(made.Output))
	case made.IsError || made.Data == nil:
		return errors.New(made.Output)
	default:
		return json.Unmarshal(made.Data, data)
	}
}
