package lsp

import (
	"io/fs"
	"os"
	"slices"

	"github.com/bamboo/bamboo/internal/ignore"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	// maxFileSize is the size of the largest file that a server is given.
	maxFileSize = 1_000_000
	// maxOpen is how many documents stay open from one change to the next.
	maxOpen = 50
	// maxWatched is how many of a workspace's files are looked at for changes.
	maxWatched = 20_000
)

// stamp tells whether a file has changed.
type stamp struct {
	size     int64
	modified int64
}

// documents is what a server has been told of the workspace's files.
type documents struct {
	conn  *conn
	board *board

	// content is that of each open document, and open has them with the one that was last changed at its end.
	content map[string]string
	open    []string
	version int
	stamps  map[string]stamp
	// unsettled is true if anything has been sent that the server has not been given time for.
	unsettled bool
}

func (d *documents) notify(method string, params object) {
	d.unsettled = true
	d.conn.notify(method, params)
}

// set opens or changes a document, unless it has that content already.
func (d *documents) set(path, content string) {
	current, isOpen := d.content[path]
	if isOpen && current == content {
		return
	}
	d.content[path] = content
	d.open = append(without(d.open, path), path)
	d.version++
	d.board.expect(path, d.version)

	document := object{"uri": toURI(path), "version": d.version}
	if isOpen {
		whole := []object{{"text": content}}
		d.notify("textDocument/didChange", object{"textDocument": document, "contentChanges": whole})
		return
	}
	document["languageId"] = languageOf(path)
	document["text"] = content
	d.notify("textDocument/didOpen", object{"textDocument": document})
}

func (d *documents) save(path string) {
	d.notify("textDocument/didSave", object{"textDocument": object{"uri": toURI(path)}})
}

func (d *documents) close(path string) {
	if _, isOpen := d.content[path]; !isOpen {
		return
	}
	delete(d.content, path)
	d.open = without(d.open, path)
	d.board.forget(path)
	d.notify("textDocument/didClose", object{"textDocument": object{"uri": toURI(path)}})
}

// closeOldest leaves [maxOpen] documents open.
func (d *documents) closeOldest() {
	for len(d.open) > maxOpen {
		d.close(d.open[0])
	}
}

func without(list []string, path string) []string {
	return slices.DeleteFunc(list, func(other string) bool { return other == path })
}

// read returns a file as the server knows it, or nothing.
func (d *documents) read(path string) string {
	if content, isOpen := d.content[path]; isOpen {
		return content
	}
	content, _ := readSource(path)
	return content
}

// readSource refuses a link, which could lead to a file that the sandbox hides from the server.
func readSource(path string) (string, bool) {
	if paths.Real("", path) != path {
		return "", false
	}
	data, err := paths.ReadFile(path, maxFileSize)
	if err != nil {
		return "", false
	}
	content, _, err := text.Decode(data)
	return content, err == nil
}

// refresh tells the server of what has changed on disk, apart from the files that it is to be told of otherwise.
func (d *documents) refresh(now map[string]stamp, except map[string]*edit) {
	var events []fileEvent
	for path, current := range now {
		earlier, existed := d.stamps[path]
		switch {
		case except[path] != nil:
		case !existed:
			events = append(events, fileEvent{URI: toURI(path), Type: fileCreated})
		case current != earlier:
			events = append(events, fileEvent{URI: toURI(path), Type: fileChanged})
		}
	}
	for path := range d.stamps {
		if _, isListed := now[path]; isListed || except[path] != nil {
			continue
		}
		if _, err := os.Lstat(path); err != nil { // It may only be ignored now.
			events = append(events, fileEvent{URI: toURI(path), Type: fileDeleted})
		}
	}
	d.stamps = now

	for _, path := range slices.Clone(d.open) {
		if except[path] != nil {
			continue
		}
		content, isReadable := readSource(path)
		if !isReadable {
			d.close(path)
		} else if content != d.content[path] {
			d.set(path, content)
			d.save(path)
		}
	}
	d.announce(events)
}

func (d *documents) announce(events []fileEvent) {
	if len(events) > 0 {
		d.notify("workspace/didChangeWatchedFiles", object{"changes": events})
	}
}

// stampTree looks at a workspace's files, but not into the folders that git ignores.
func stampTree(root string) map[string]stamp {
	stamps := map[string]stamp{}
	ignore.Walk(root, func(path string, entry fs.DirEntry, ignored bool, err error) ignore.Next {
		switch {
		case len(stamps) >= maxWatched:
			return ignore.Stop
		case err != nil || ignored && entry.IsDir():
			return ignore.Skip
		case !entry.Type().IsRegular():
			return ignore.Enter
		}
		if info, err := entry.Info(); err == nil {
			stamps[path] = stamp{size: info.Size(), modified: info.ModTime().UnixNano()}
		}
		return ignore.Enter
	})
	return stamps
}
