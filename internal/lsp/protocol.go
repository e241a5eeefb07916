package lsp

import (
	"encoding/json"
	"net/url"
	"path/filepath"
	"strings"
)

// The codes of errors that the client gives or acts on.
const (
	codeMethodNotFound   = -32601
	codeRequestCancelled = -32800
	codeContentModified  = -32801
	codeServerCancelled  = -32802
)

// The kinds of change in workspace/didChangeWatchedFiles.
const (
	fileCreated = 1
	fileChanged = 2
	fileDeleted = 3
)

const severityError = 1

// object is the parameters of a message that the client sends.
type object = map[string]any

// message is a request, a notification or a response from the server.
type message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  *responseError  `json:"error"`
}

type responseError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *responseError) Error() string { return e.Message }

// asksToRetry reports whether the server was only too busy to answer.
func (e *responseError) asksToRetry() bool {
	return e.Code == codeRequestCancelled || e.Code == codeContentModified || e.Code == codeServerCancelled
}

type initializeResult struct {
	Capabilities struct {
		DiagnosticProvider any `json:"diagnosticProvider"`
	} `json:"capabilities"`
}

type diagnostic struct {
	Range struct {
		Start struct {
			Line int `json:"line"`
		} `json:"start"`
	} `json:"range"`
	// Severity is zero if the server gives none, which editors show as an error.
	Severity int    `json:"severity"`
	Message  string `json:"message"`
}

type publishParams struct {
	URI string `json:"uri"`
	// Version is zero if the server gives none. The client's versions start at 1.
	Version     int          `json:"version"`
	Diagnostics []diagnostic `json:"diagnostics"`
}

type pullResult struct {
	Kind             string                `json:"kind"`
	Items            []diagnostic          `json:"items"`
	RelatedDocuments map[string]pullResult `json:"relatedDocuments"`
}

type progressParams struct {
	Token json.RawMessage `json:"token"`
	Value struct {
		Kind string `json:"kind"`
	} `json:"value"`
}

type configurationParams struct {
	Items []struct {
		Section string `json:"section"`
	} `json:"items"`
}

type fileEvent struct {
	URI  string `json:"uri"`
	Type int    `json:"type"`
}

func initializeParams(root string) object {
	return object{
		"processId":        nil,
		"clientInfo":       object{"name": "bamboo"},
		"rootUri":          toURI(root),
		"workspaceFolders": workspaceFolders(root),
		"capabilities": object{
			"window": object{"workDoneProgress": true},
			"workspace": object{
				"configuration":         true,
				"workspaceFolders":      true,
				"didChangeWatchedFiles": object{"dynamicRegistration": true},
			},
			"textDocument": object{
				"synchronization":    object{"didSave": true},
				"publishDiagnostics": object{"versionSupport": true},
				"diagnostic":         object{"relatedDocumentSupport": true},
			},
		},
	}
}

func workspaceFolders(root string) []object {
	return []object{{"uri": toURI(root), "name": filepath.Base(root)}}
}

func toURI(path string) string {
	slashed := "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")
	return (&url.URL{Scheme: "file", Path: slashed}).String()
}

// fromURI returns an empty path for what is no file.
func fromURI(uri string) string {
	parsed, err := url.Parse(uri)
	if err != nil || parsed.Scheme != "file" {
		return ""
	}
	path := parsed.Path
	if rest := strings.TrimPrefix(path, "/"); len(filepath.VolumeName(rest)) == len("C:") {
		path = strings.ToUpper(rest[:1]) + rest[1:]
	}
	return filepath.Clean(path)
}
