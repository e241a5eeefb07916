package knowledge

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"html"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/event"

	"github.com/bamboo/bamboo/internal/ignore"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
	"github.com/bamboo/bamboo/internal/tools/web"
)

const (
	maxText      = 10_000_000
	maxPDF       = 100_000_000
	maxDocuments = 100_000 // of one source
	batchBytes   = 4_000_000
	maxSkipped   = 10 // that a report names
)

func isURL(source string) bool { return strings.Contains(source, "://") }

// Report is what loading a source did.
type Report struct {
	Source    string `json:"source"`
	Indexed   int    `json:"indexed"`
	Unchanged int    `json:"unchanged"`
	Removed   int    `json:"removed"`
	// Skipped says what was left out and why.
	Skipped []string `json:"skipped"`
}

func (r *Report) String() string {
	lines := []string{fmt.Sprintf("%s: %s indexed, %d unchanged, %d removed, %d skipped", r.Source, text.Count(r.Indexed, "document"), r.Unchanged, r.Removed, len(r.Skipped))}
	return strings.Join(append(lines, r.Skipped[:min(len(r.Skipped), maxSkipped)]...), "\n  ")
}

// loadPath brings the index up to date with a file or a folder.
func (b *Base) loadPath(ctx context.Context, x index, root string) (*Report, error) {
	r := &Report{Source: paths.Show(b.Workspace, root), Skipped: []string{}}
	gone, err := x.known(ctx, root)
	if err != nil {
		return nil, err
	}
	files, missing := b.files(ctx, root, r)
	if missing != nil && !errors.Is(missing, fs.ErrNotExist) {
		return nil, missing
	}
	var batch []*document
	size := 0
	for _, path := range files {
		stamp := stampOf(path)
		was, indexed := gone[path]
		if delete(gone, path); indexed && was.stamp == stamp {
			r.Unchanged++
			continue
		}
		d, err := b.readFile(ctx, path)
		if _, blocked := errors.AsType[*event.Stop](err); blocked || ctx.Err() != nil || err != nil && path == root {
			return nil, cmp.Or(context.Cause(ctx), err)
		} else if err != nil {
			if r.Skipped = append(r.Skipped, paths.Show(b.Workspace, path)+": "+strings.TrimPrefix(err.Error(), path+": ")); indexed {
				gone[path] = was
			}
			continue
		}
		d.root, d.stamp = root, stamp
		for _, p := range d.passages {
			size += len(p.Text)
		}
		if r.Indexed, batch = r.Indexed+1, append(batch, d); size >= batchBytes {
			if err := x.store(ctx, batch); err != nil {
				return nil, err
			}
			batch, size = nil, 0
		}
	}
	maps.DeleteFunc(gone, func(path string, k known) bool { return k.root != root && stampOf(path) != "" }) // it was added on its own account
	if len(batch) > 0 {
		err = x.store(ctx, batch)
	}
	if err == nil {
		r.Removed, err = x.remove(ctx, slices.Collect(maps.Keys(gone)))
	}
	return r, cmp.Or(err, missing)
}

// files lists what git would keep under root, and the agent may read unasked.
func (b *Base) files(ctx context.Context, root string, r *Report) (files []string, err error) {
	if info, err := os.Stat(root); err != nil {
		return nil, fmt.Errorf("%s: %w", r.Source, paths.Cause(err))
	} else if !info.IsDir() {
		return []string{root}, nil
	}
	ignore.Walk(root, func(path string, entry fs.DirEntry, ignored bool, problem error) ignore.Next {
		switch {
		case ctx.Err() != nil:
			err = context.Cause(ctx)
			return ignore.Stop
		case len(files) == maxDocuments:
			err = fmt.Errorf("%s holds over %d files; name a folder inside it", r.Source, maxDocuments)
			return ignore.Stop
		case problem != nil:
			r.Skipped = append(r.Skipped, problem.Error())
		case ignored || entry.Name() == "node_modules":
			return ignore.Skip
		case !entry.Type().IsRegular():
		case b.MayRead(path):
			files = append(files, path)
		default:
			r.Skipped = append(r.Skipped, paths.Show(b.Workspace, path)+": it may not be read unasked")
		}
		return ignore.Enter
	})
	return files, err
}

func stampOf(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}

func (b *Base) readFile(ctx context.Context, path string) (*document, error) {
	extension, limit := strings.ToLower(filepath.Ext(path)), maxText
	if extension == ".pdf" {
		limit = maxPDF
	}
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > int64(limit)) {
		return nil, fmt.Errorf("%s: it is not a file of up to %s", path, text.Size(limit))
	}
	data, err := paths.ReadFile(path, limit)
	if err != nil {
		return nil, err
	}
	kind := map[string]string{".html": "text/html", ".htm": "text/html", ".xhtml": "text/html", ".md": "text/markdown", ".markdown": "text/markdown", ".mdx": "text/markdown", ".rst": "text/markdown"}[extension]
	title := filepath.Base(filepath.Dir(path)) + " " + strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	return b.read(ctx, path, title, kind, data)
}

// read makes a document of some content. What is secret is masked before any of it is stored.
func (b *Base) read(ctx context.Context, source, title, contentType string, data []byte) (*document, error) {
	var content string
	var err error
	f := plain
	if strings.HasPrefix(string(data[:min(len(data), 5)]), "%PDF-") {
		content, err = b.pdfText(ctx, data)
		f = paged
	} else if content, err = web.Text(data, contentType); strings.Contains(contentType, "html") || strings.Contains(contentType, "markdown") || strings.HasSuffix(source, ".md") {
		f = markdown
	}
	if err == nil && strings.Contains(contentType, "html") {
		if m := regexp.MustCompile(`(?is)<title>(.*?)</title>`).FindSubmatch(data); m != nil {
			title, err = b.Screen("knowledge_load", title+" "+html.UnescapeString(string(m[1])))
		}
	}
	if err == nil {
		content, err = b.Screen("knowledge_load", text.Valid(content))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	return &document{source: source, root: source, title: title, digest: sha256.Sum256([]byte(content)), passages: split(content, f)}, nil
}

// urlAction is the request for a page, which is indexed when it comes.
func (b *Base) urlAction(address string, done func(context.Context, *Report) tools.Result) (*tools.Action, error) {
	return b.Web.Fetch(address, func(ctx context.Context, contentType string, body []byte) (tools.Result, error) {
		x, err := b.open(ctx)
		if err != nil {
			return tools.Result{}, err
		}
		page, _ := url.Parse(address) // it has been fetched
		d, err := b.read(ctx, b.name(address), page.Path, contentType, body)
		if err == nil {
			err = x.store(ctx, []*document{d})
		}
		if err != nil {
			return tools.Result{}, err
		}
		return done(ctx, &Report{Source: d.source, Indexed: 1, Skipped: []string{}}), nil
	})
}
