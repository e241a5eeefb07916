package knowledge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"strings"

	"github.com/bamboo/bamboo/internal/ignore"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	maxFilesPerSource = 100_000
	// batchBytes is how much text is gathered before it is stored in one transaction.
	batchBytes = 4_000_000
	// maxSkippedShown is how many of the things that were skipped the text of a report names.
	maxSkippedShown = 10
)

// Report is what loading a source did.
type Report struct {
	Source    string `json:"source"`
	Indexed   int    `json:"indexed"`
	Unchanged int    `json:"unchanged"`
	Removed   int    `json:"removed"`
	// Skipped says what was left out and why.
	Skipped []string `json:"skipped"`
}

func newReport(source string) *Report {
	return &Report{Source: source, Skipped: []string{}} // With nothing skipped, the JSON has [] rather than null.
}

func (r *Report) skip(reason string) {
	r.Skipped = append(r.Skipped, reason)
}

// String gives the counts on one line, and then the first few things that were skipped.
func (r *Report) String() string {
	counts := fmt.Sprintf("%s: %s indexed, %d unchanged, %d removed, %d skipped",
		r.Source, text.Count(r.Indexed, "document"), r.Unchanged, r.Removed, len(r.Skipped))
	shown := r.Skipped[:min(len(r.Skipped), maxSkippedShown)]
	lines := append([]string{counts}, shown...)
	return strings.Join(lines, "\n  ")
}

// loadPage indexes a page that has been fetched.
func (b *Base) loadPage(ctx context.Context, idx index, address, contentType string, body []byte) (*Report, error) {
	page, _ := url.Parse(address) // It was parsed before it was fetched.
	doc, err := b.readDocument(ctx, rawDocument{
		source:      b.indexedName(address),
		title:       page.Path,
		contentType: contentType,
		data:        body,
	})
	if err != nil {
		return nil, err
	}
	if err := idx.store(ctx, doc); err != nil {
		return nil, err
	}

	report := newReport(doc.source)
	report.Indexed = 1
	return report, nil
}

// loadPath brings the index up to date with a file or a folder. If root no longer exists, its documents are
// removed, and the report comes with an error that says so.
func (b *Base) loadPath(ctx context.Context, idx index, root string) (*Report, error) {
	stored, err := idx.documentsUnder(ctx, root)
	if err != nil {
		return nil, err
	}
	load := &pathLoader{
		base:        b,
		index:       idx,
		root:        root,
		report:      newReport(paths.Show(b.Workspace, root)),
		unconfirmed: stored,
	}

	files, listErr := load.listFiles(ctx)
	if listErr != nil && !errors.Is(listErr, fs.ErrNotExist) {
		return nil, listErr
	}
	for _, path := range files {
		if err := load.addFile(ctx, path); err != nil {
			return nil, err
		}
	}

	if err := load.finish(ctx); err != nil {
		return load.report, err
	}
	return load.report, listErr
}

// pathLoader is the state of one call of [Base.loadPath].
type pathLoader struct {
	base   *Base
	index  index
	root   string
	report *Report

	// unconfirmed holds the stored documents whose files have not yet been found unchanged or read again.
	unconfirmed map[string]storedDocument
	// batch holds the documents that have been read but not stored, and batchSize is the size of their text.
	batch     []*document
	batchSize int
}

// listFiles returns the files under the root that git would keep and that the agent may read without asking.
func (l *pathLoader) listFiles(ctx context.Context) ([]string, error) {
	info, err := os.Stat(l.root)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", l.report.Source, paths.Cause(err))
	}
	if !info.IsDir() {
		return []string{l.root}, nil
	}

	var files []string
	var stopErr error
	ignore.Walk(l.root, func(path string, entry fs.DirEntry, ignored bool, err error) ignore.Next {
		switch {
		case ctx.Err() != nil:
			stopErr = context.Cause(ctx)
			return ignore.Stop
		case len(files) == maxFilesPerSource:
			stopErr = fmt.Errorf("%s holds over %d files; name a folder inside it", l.report.Source, maxFilesPerSource)
			return ignore.Stop
		case err != nil:
			l.report.skip(err.Error())
		case ignored || entry.Name() == "node_modules":
			return ignore.Skip
		case !entry.Type().IsRegular():
			// Folders are entered, and links and devices are passed over.
		case l.base.MayRead(path):
			files = append(files, path)
		default:
			l.skipFile(path, "it may not be read unasked")
		}
		return ignore.Enter
	})
	return files, stopErr
}

// addFile reads a file into the batch, unless it is unchanged. A file that cannot be read is skipped, except
// when it is the root itself.
func (l *pathLoader) addFile(ctx context.Context, path string) error {
	stamp := stampOf(path)
	if stored, ok := l.unconfirmed[path]; ok && stored.stamp == stamp {
		delete(l.unconfirmed, path)
		l.report.Unchanged++
		return nil
	}

	doc, err := l.base.readFile(ctx, path)
	if fatal := fatalError(ctx, err); fatal != nil {
		return fatal
	}
	if err != nil {
		if path == l.root {
			return err
		}
		l.skipFile(path, paths.Fault(path, err).Error())
		return nil
	}

	delete(l.unconfirmed, path)
	l.report.Indexed++
	doc.root = l.root
	doc.stamp = stamp
	return l.addToBatch(ctx, doc)
}

func (l *pathLoader) skipFile(path, reason string) {
	l.report.skip(paths.Show(l.base.Workspace, path) + ": " + reason)
}

func (l *pathLoader) addToBatch(ctx context.Context, doc *document) error {
	l.batch = append(l.batch, doc)
	for _, passage := range doc.passages {
		l.batchSize += len(passage.Text)
	}
	if l.batchSize < batchBytes {
		return nil
	}
	return l.storeBatch(ctx)
}

func (l *pathLoader) storeBatch(ctx context.Context) error {
	if err := l.index.store(ctx, l.batch...); err != nil {
		return err
	}
	l.batch = nil
	l.batchSize = 0
	return nil
}

// finish stores the last batch, and removes the documents whose files were not found or could not be read.
func (l *pathLoader) finish(ctx context.Context) error {
	if err := l.storeBatch(ctx); err != nil {
		return err
	}

	var gone []string
	for path, stored := range l.unconfirmed {
		// A file that was added through another source stays for as long as it exists.
		if stored.root == l.root || stampOf(path) == "" {
			gone = append(gone, path)
		}
	}
	removed, err := l.index.remove(ctx, gone...)
	l.report.Removed = removed
	return err
}

// stampOf returns a file's size and time, which change when it does, or "" if the file cannot be found.
func stampOf(path string) string {
	info, err := os.Stat(path)
	if err != nil {
		return ""
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}
