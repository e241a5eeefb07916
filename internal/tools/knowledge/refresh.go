package knowledge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/bamboo/bamboo/internal/event"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/tools"
)

// refresh brings the profile's sources up to date. One that fails is noted, and what is known of it is used.
func (b *Base) refresh(ctx context.Context, x index, permit tools.Permit, note func(string)) error {
	b.refreshes.Lock()
	defer b.refreshes.Unlock()
	started, changed := time.Now(), false
	if started.Before(b.freshTill) {
		return nil
	}
	var root string
	var added []string
	if err := x.each(ctx, "SELECT DISTINCT root FROM documents WHERE (SELECT count(*) FROM documents) <= ?", []any{fewDocuments}, func() { added = append(added, root) }, &root); err != nil {
		return err
	}
	for _, root := range added {
		if !isURL(root) && b.MayRead(root) && !slices.ContainsFunc(b.Sources, func(source string) bool { return b.name(source) == root }) {
			_, _ = b.loadPath(ctx, x, root) // what has gone is dropped, and any other fault shows when it is added again
		}
	}
	for _, source := range b.Sources {
		r, err := b.refreshSource(ctx, x, source, permit)
		if _, blocked := errors.AsType[*event.Stop](err); blocked || ctx.Err() != nil {
			return cmp.Or(context.Cause(ctx), err)
		} else if err != nil {
			note("a source could not be brought up to date: " + err.Error())
		}
		changed = changed || r == nil || r.Indexed > 0
	}
	if took := time.Since(started); took > cheapRefresh && !changed {
		b.freshTill = started.Add(20 * took)
	}
	return nil
}

func (b *Base) refreshSource(ctx context.Context, x index, source string, permit tools.Permit) (r *Report, err error) {
	name := b.name(source)
	if !isURL(source) {
		if !b.MayRead(name) {
			return nil, fmt.Errorf("%s may not be read unasked", paths.Show(b.Workspace, name))
		}
		return b.loadPath(ctx, x, name)
	}
	known, err := x.known(ctx, name)
	if err != nil || time.Since(time.Unix(known[name].indexed, 0)) < pageLifetime {
		return &Report{}, err
	}
	action, err := b.urlAction(source, func(context.Context, *Report) tools.Result { return tools.Result{} })
	if err == nil {
		permit, err = permit.Extend(ctx, action)
	}
	if err == nil {
		_, err = action.Run(ctx, permit)
	}
	return nil, err
}
