package toolbox

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/lsp"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/sandbox"
	"github.com/bamboo/bamboo/internal/syntax"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
	"github.com/bamboo/bamboo/internal/tools/file"
)

// This file is for what follows a change to files: broken syntax, and new errors from language servers.

const (
	// maxErrorsShown is how many errors the model is told of at once, and maxProblemSize how much of each.
	maxErrorsShown = 10
	maxProblemSize = 300
)

// feedback returns what the model should know of the changes that a call has made.
func (b *Toolbox) feedback(ctx context.Context, changes []file.Change) string {
	var lines []string
	var forServers []lsp.Change
	for _, change := range changes {
		if fault := syntax.Broken(change.Path.Named, change.Before, change.After); fault != nil {
			lines = append(lines, b.describeFault(change, fault))
		}
		forServers = append(forServers, lsp.Change{
			Path:    change.Path.Real,
			Before:  change.Before,
			After:   change.After,
			Created: change.Created,
			Deleted: change.Deleted,
		})
	}

	if found := b.LanguageServers.Check(ctx, forServers); len(found) > 0 {
		lines = append(lines, "New errors from the language server:", b.describeErrors(found, forServers))
	}
	return strings.Join(lines, "\n")
}

// News returns what the model should know before its next step: the ends of jobs, and late errors.
func (b *Toolbox) News(ctx context.Context) ([]string, error) {
	news, err := b.JobNews(ctx)
	if err != nil {
		return nil, err
	}
	late, err := b.lateErrors(ctx)
	if late != "" {
		news = append(news, late)
	}
	return news, err
}

// lateErrors returns the errors that came too late for the result of their edit, fit to show, or nothing.
func (b *Toolbox) lateErrors(ctx context.Context) (string, error) {
	found := b.LanguageServers.Late(ctx)
	if len(found) == 0 {
		return "", nil
	}
	b.Gate.Finder.Refresh()
	report := "New errors from the language server, after your earlier edits:\n" + b.describeErrors(found, nil)
	for _, tool := range []string{"file_edit", "file_write", tools.ApplyPatch} { // Any of them may have made the edit.
		var err error
		report, err = b.Gate.Clean(tool, report, b.Gate.MaxOutput)
		if err != nil {
			return "", err
		}
	}
	return report, nil
}

func (b *Toolbox) describeFault(change file.Change, fault *syntax.Fault) string {
	place := fmt.Sprintf("The change was made, but %s is now not valid %s: line %d",
		change.Name, fault.Language, fault.Line)
	if !b.Rights.MayRead(change.Path.Named) {
		return place
	}
	return place + ": " + b.shorten(fault.Problem)
}

// describeErrors gives each error a line, with those of the changed files first.
func (b *Toolbox) describeErrors(found []lsp.Error, changes []lsp.Change) string {
	rank := func(e lsp.Error) int {
		if slices.ContainsFunc(changes, func(change lsp.Change) bool { return change.Path == e.Path }) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(found, func(a, b lsp.Error) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
	})

	var lines []string
	for _, e := range found[:min(len(found), maxErrorsShown)] {
		name := b.shorten(paths.Show(b.Config.Workspace, e.Path))
		lines = append(lines, fmt.Sprintf("%s:%d: %s", name, e.Line, b.shorten(e.Message)))
	}
	if more := len(found) - maxErrorsShown; more > 0 {
		lines = append(lines, fmt.Sprintf("[and %d more]", more))
	}
	return strings.Join(lines, "\n")
}

// shorten makes one short line of a text. It masks first, since what is left of a secret would not be recognised.
func (b *Toolbox) shorten(problem string) string {
	problem = text.OneLine(b.Gate.Hide(problem))
	if len(problem) <= maxProblemSize {
		return problem
	}
	return text.HeadWords(problem, maxProblemSize) + "…"
}

func (b *Toolbox) newLanguageServers(definitions []lsp.Definition) *lsp.Client {
	client := &lsp.Client{
		Pool:           b.options.LanguageServers,
		Definitions:    definitions,
		Temporary:      b.Config.IsTemporary(),
		MayRead:        b.Rights.MayRead,
		HasClosedFiles: b.hasClosedFiles,
		Warn: func(server string, err error) {
			b.warn(fmt.Sprintf("no diagnostics from the language server %s: %s", server, b.shorten(err.Error())))
		},
	}
	if len(definitions) > 0 {
		client.Setting = lsp.Setting{
			Root:    b.Config.Workspace,
			Foreign: slices.Concat(b.Rights.Policy.Workspaces, b.Config.EarlierWorkspaces()),
			Env:     b.languageServerEnviron(),
			Sandbox: b.languageServerSandbox(),
			Limits:  b.Rights.CommandLimits,
		}
	}
	return client
}

// ProbeLanguageServer starts a server to see whether it answers, and returns the path of its program.
func (b *Toolbox) ProbeLanguageServer(ctx context.Context, definition lsp.Definition) (string, error) {
	program, err := b.LanguageServers.Probe(ctx, definition)
	if err != nil && program != "" {
		err = fmt.Errorf("%s: %s", program, b.shorten(err.Error()))
	}
	return program, err
}

func (b *Toolbox) hasClosedFiles() bool {
	for held := b.Rights.Policy; held != nil; held = held.Ceiling {
		if len(held.Deny)+len(held.Ask)+len(held.Hidden) > 0 {
			return true
		}
	}
	return false
}

// languageServerEnviron is that of commands, less even the credentials that those are given.
func (b *Toolbox) languageServerEnviron() []string {
	env := proc.SetVariables(b.options.Secrets.Environ(), profile.Assignments(b.Config.Profile.Tools.Shell.Env)...)
	return b.options.Secrets.Scrub(env)
}

// languageServerSandbox is that of commands with the workspace read-only, since nobody approves what a server does,
// and undo would not cover it. It is nil if the sandbox is off.
func (b *Toolbox) languageServerSandbox() *sandbox.Spec {
	if !b.Rights.Confines("") {
		return nil
	}
	spec := b.Rights.Sandbox
	spec.ReadOnly = true
	return &spec
}
