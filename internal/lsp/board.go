package lsp

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
)

const (
	// maxBoardSize bounds the errors that are kept of one server. An error counts as its message and errorCost.
	maxBoardSize = 10_000_000
	errorCost    = 200
	// maxWork is how many pieces of work in progress are kept track of.
	maxWork = 1000
)

// finding is an error in a file.
type finding struct {
	// line starts at 1.
	line    int
	message string
}

// source is a file, and one of the two ways in which its errors arrive. A server may use both, for different checks.
type source struct {
	path   string
	pulled bool
}

// board is what a server has last said. It is safe for concurrent use.
type board struct {
	root string

	mu       sync.Mutex
	findings map[source][]finding
	size     int
	// touched are the files whose errors have been given since the ledger last took them.
	touched map[string]bool
	// sent is the latest version of each open document, and unanswered has those that have had no push since.
	sent       map[string]int
	unanswered map[string]bool
	// work has the tokens of the work in progress.
	work map[string]bool
	// lastActive is when the server last said something that matters.
	lastActive   time.Time
	usesVersions bool
}

func newBoard(root string) *board {
	return &board{
		root:       root,
		findings:   map[source][]finding{},
		touched:    map[string]bool{},
		sent:       map[string]int{},
		unanswered: map[string]bool{},
		work:       map[string]bool{},
	}
}

// handle takes a request or a notification from the server.
func (b *board) handle(method string, params json.RawMessage) (any, error) {
	switch method {
	case "textDocument/publishDiagnostics":
		return nil, b.takePush(params)
	case "$/progress":
		b.takeProgress(params)
		return nil, nil
	case "workspace/configuration":
		return configuration(params), nil
	case "workspace/workspaceFolders":
		return workspaceFolders(b.root), nil
	case "window/workDoneProgress/create", "window/showMessageRequest", "workspace/diagnostic/refresh",
		"client/registerCapability", "client/unregisterCapability":
		return nil, nil
	default:
		return nil, &responseError{Code: codeMethodNotFound, Message: "bamboo only takes diagnostics"}
	}
}

// configuration leaves every server but gopls with its defaults.
func configuration(params json.RawMessage) []any {
	var asked configurationParams
	_ = json.Unmarshal(params, &asked) // What cannot be read asks for nothing.
	sections := make([]any, len(asked.Items))
	for i, item := range asked.Items {
		if item.Section == "gopls" {
			sections[i] = goplsSettings()
		}
	}
	return sections
}

// goplsSettings have gopls check every package at once, and say when it has finished. Otherwise the errors of other
// packages come a second later, and old ones would be taken for new. The analyses that are switched off only give
// warnings, and would go through every dependency first.
func goplsSettings() object {
	analyses := object{}
	for name := range strings.FieldsSeq("deprecated gofix inline lostcancel nilness printf unusedwrite yield") {
		analyses[name] = false
	}
	return object{"diagnosticsDelay": "0s", "verboseWorkDoneProgress": true, "staticcheck": false, "analyses": analyses}
}

func (b *board) takePush(params json.RawMessage) error {
	var push publishParams
	if json.Unmarshal(params, &push) != nil {
		return errNonsense
	}
	path := fromURI(push.URI)

	b.mu.Lock()
	defer b.mu.Unlock()
	if push.Version != 0 {
		b.usesVersions = true
		if push.Version < b.sent[path] {
			return nil
		}
	}
	if b.unanswered[path] {
		delete(b.unanswered, path)
		b.lastActive = time.Now()
	}
	return b.post(source{path: path}, push.Diagnostics)
}

func (b *board) takePull(path string, result pullResult) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	byPath := map[string]pullResult{path: result}
	for uri, related := range result.RelatedDocuments {
		byPath[fromURI(uri)] = related
	}
	for path, report := range byPath {
		if report.Kind == "unchanged" {
			continue
		}
		if err := b.post(source{path: path, pulled: true}, report.Items); err != nil {
			return err
		}
	}
	return nil
}

// post replaces a file's errors, unless it is outside the workspace. The caller holds b.mu.
func (b *board) post(from source, diagnostics []diagnostic) error {
	if !paths.Within(b.root, from.path) {
		return nil
	}
	var found []finding
	for _, d := range diagnostics {
		if d.Severity <= severityError {
			found = append(found, finding{line: max(d.Range.Start.Line+1, 1), message: d.Message})
		}
	}
	if slices.Equal(found, b.findings[from]) {
		return nil
	}

	b.size += sizeOf(from, found) - sizeOf(from, b.findings[from])
	b.findings[from] = found
	if len(found) == 0 {
		delete(b.findings, from)
	}
	b.touched[from.path] = true
	b.lastActive = time.Now()
	if b.size > maxBoardSize {
		return errFlood
	}
	return nil
}

func sizeOf(from source, findings []finding) int {
	size := 0
	for _, f := range findings {
		size += len(from.path) + len(f.message) + errorCost
	}
	return size
}

func (b *board) takeProgress(params json.RawMessage) {
	var progress progressParams
	_ = json.Unmarshal(params, &progress) // Progress of another shape is not about work.
	token := string(progress.Token)

	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case progress.Value.Kind == "begin" && len(b.work) < maxWork:
		b.work[token] = true
		b.lastActive = time.Now()
	case progress.Value.Kind == "report" && b.work[token]:
		b.lastActive = time.Now()
	case progress.Value.Kind == "end" && b.work[token]:
		delete(b.work, token)
		b.lastActive = time.Now()
	}
}

// expect notes that a version of a document is about to be sent.
func (b *board) expect(path string, version int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.sent[path] = version
	b.unanswered[path] = true
	b.touched[path] = true
}

// forget drops a document that is about to be closed.
func (b *board) forget(path string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.sent, path)
	delete(b.unanswered, path)
	_ = b.post(source{path: path}, nil) // Only more errors can be too many.
	_ = b.post(source{path: path, pulled: true}, nil)
}

// activity is how far a server is with what it has been sent.
type activity struct {
	unanswered   bool
	working      bool
	lastActive   time.Time
	usesVersions bool
}

func (b *board) activity() activity {
	b.mu.Lock()
	defer b.mu.Unlock()
	return activity{
		unanswered:   len(b.unanswered) > 0,
		working:      len(b.work) > 0,
		lastActive:   b.lastActive,
		usesVersions: b.usesVersions,
	}
}

// stopWaiting gives up on the answers and the work that are outstanding.
func (b *board) stopWaiting() {
	b.mu.Lock()
	defer b.mu.Unlock()
	clear(b.unanswered)
	clear(b.work)
}

// touch has a file's errors taken again.
func (b *board) touch(path string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.touched[path] = true
}

func (b *board) hasNews() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.touched) > 0
}

// takeTouched returns the errors of each file that has been touched.
func (b *board) takeTouched() map[string][]finding {
	b.mu.Lock()
	defer b.mu.Unlock()
	byPath := map[string][]finding{}
	for path := range b.touched {
		seen := map[finding]bool{}
		byPath[path] = nil
		for _, f := range slices.Concat(b.findings[source{path: path}], b.findings[source{path: path, pulled: true}]) {
			if !seen[f] {
				byPath[path] = append(byPath[path], f)
			}
			seen[f] = true
		}
	}
	clear(b.touched)
	return byPath
}
