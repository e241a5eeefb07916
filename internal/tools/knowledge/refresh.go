package knowledge

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/tools"
	"github.com/bamboo/bamboo/internal/tools/web"
)

const (
	// smallIndex is the most documents for which a refresh covers every source, and not only the profile's.
	smallIndex = 1000
	// pageLifetime is how long a page among the profile's sources is taken to be unchanged.
	pageLifetime = time.Hour

	// A refresh that takes up to cheapRefresh is made before every search. A slower one that finds nothing new
	// is put off for refreshSpacing times as long as it took, so that it takes only that share of the time.
	cheapRefresh   = 20 * time.Millisecond
	refreshSpacing = 20
)

// refresh brings the sources up to date before a search. If one of the profile's fails and is not required, that
// is noted, and the search uses what the index already holds of it.
func (b *Base) refresh(ctx context.Context, idx index, permit tools.Permit, note noteFunc) error {
	b.refreshMu.Lock()
	defer b.refreshMu.Unlock()
	started := time.Now()
	if started.Before(b.freshUntil) {
		return nil
	}

	if err := b.refreshAddedPaths(ctx, idx); err != nil {
		return err
	}

	allUnchanged := true
	for _, source := range b.Sources {
		unchanged, err := b.refreshSource(ctx, idx, source.Location, permit)
		if fatal := fatalError(ctx, err); fatal != nil {
			return fatal
		}
		if err != nil && source.Required {
			return tools.Unavailable(tools.KnowledgeSource, b.shownName(source.Location), withoutTokens(err))
		}
		if err != nil {
			note("a source could not be brought up to date: " + err.Error())
		}
		if !unchanged {
			allUnchanged = false
		}
	}

	took := time.Since(started)
	if took > cheapRefresh && allUnchanged {
		b.freshUntil = started.Add(refreshSpacing * took)
	}
	return nil
}

// refreshAddedPaths loads again the files and folders that are not among the profile's sources, if the index
// is small.
func (b *Base) refreshAddedPaths(ctx context.Context, idx index) error {
	const query = "SELECT DISTINCT root FROM documents WHERE (SELECT count(*) FROM documents) <= ?"
	roots, err := queryColumn[string](ctx, idx, query, smallIndex)
	if err != nil {
		return err
	}
	for _, root := range roots {
		if isURL(root) || !b.MayRead(root) || b.isProfileSource(root) {
			continue
		}
		// What has gone is dropped. Any other fault shows when the source is added again.
		_, _ = b.loadPath(ctx, idx, root)
	}
	return nil
}

func (b *Base) isProfileSource(name string) bool {
	return slices.ContainsFunc(b.Sources, func(source ProfileSource) bool {
		return b.indexedName(source.Location) == name
	})
}

// refreshSource brings one of the profile's sources up to date. It reports true if it looked at what the
// index holds of the source and added nothing to that.
func (b *Base) refreshSource(ctx context.Context, idx index, source string, permit tools.Permit) (bool, error) {
	name := b.indexedName(source)
	if !isURL(source) {
		if !b.MayRead(name) {
			return false, fmt.Errorf("%s may not be read unasked", paths.Show(b.Workspace, name))
		}
		report, err := b.loadPath(ctx, idx, name)
		return report != nil && report.Indexed == 0, err
	}

	stored, err := idx.documentsUnder(ctx, name)
	if err != nil {
		return true, err
	}
	indexedAt := time.Unix(stored[name].indexedAt, 0)
	if time.Since(indexedAt) < pageLifetime {
		return true, nil
	}
	return false, b.refetchPage(ctx, idx, source, permit)
}

// refetchPage fetches a page and indexes it.
func (b *Base) refetchPage(ctx context.Context, idx index, address string, permit tools.Permit) error {
	store := func(ctx context.Context, contentType string, body []byte) (tools.Result, error) {
		_, err := b.loadPage(ctx, idx, address, contentType, body)
		return tools.Result{}, err
	}
	return b.fetch(ctx, address, permit, store)
}

// fetch hands a page to use. The request needs permission of its own, beyond the permit.
func (b *Base) fetch(ctx context.Context, address string, permit tools.Permit, use web.BodyUser) error {
	fetch, err := b.Web.Fetch(address, use)
	if err != nil {
		return err
	}
	fetchPermit, err := permit.Extend(ctx, fetch)
	if err != nil {
		return err
	}
	_, err = fetch.Run(ctx, fetchPermit)
	return err
}
