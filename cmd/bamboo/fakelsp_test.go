package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/textproto"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// fakeLanguageServer checks the *.x files of its folder. It finds an error on each line that is:
//
//	bad TEXT     with the message TEXT
//	use NAME     unless some file has the line "def NAME"
//	quote FILE   with that file's content as the message, and in that file too
//	env          with its variables whose names start with LSP_
//	write FILE   with what came of trying that
//	pid          with its process id
//
// A line "warn" gets a warning, and while a file has the line "garbled" that is its only error.
type fakeLanguageServer struct {
	// mode is how it behaves: its first argument. With a second, it writes its process id to that file.
	mode string
	// files are as it was last told of them, by path.
	files    map[string]string
	versions map[string]int64
}

func fakeLSP() {
	s := &fakeLanguageServer{mode: os.Args[1], files: map[string]string{}, versions: map[string]int64{}}
	if len(os.Args) > 2 {
		_ = os.WriteFile(os.Args[2], []byte(strconv.Itoa(os.Getpid())), 0o600)
	}
	s.misbehave("start")

	dir, _ := os.Getwd()
	found, _ := filepath.Glob(filepath.Join(dir, "*.x"))
	for _, path := range found {
		s.load(path)
	}

	reader := bufio.NewReader(os.Stdin)
	for {
		headers, err := textproto.NewReader(reader).ReadMIMEHeader()
		if err != nil {
			return
		}
		size, _ := strconv.Atoi(headers.Get("Content-Length"))
		body := make([]byte, size)
		_, _ = io.ReadFull(reader, body)
		s.handle(gjson.ParseBytes(body))
	}
}

// misbehave acts on a mode such as crash-at-start or hang-at-change.
func (s *fakeLanguageServer) misbehave(moment string) {
	switch strings.TrimSuffix(s.mode, "-at-"+moment) {
	case "crash":
		fmt.Fprintln(os.Stderr, "out of \x1b[2Jcheese")
		os.Exit(3)
	case "hang":
		time.Sleep(time.Hour)
	case "babble":
		fmt.Println("Welcome to the server")
	case "garble":
		fmt.Print("Content-Length: 3\r\n\r\n{{{")
	case "boast":
		fmt.Print("Content-Length: 99999999999\r\n\r\n")
	case "flood":
		for {
			s.send(map[string]any{"method": "window/logMessage", "params": map[string]any{"message": "again"}})
		}
	case "wait":
		for _, err := os.Stat("go-on"); err != nil; _, err = os.Stat("go-on") {
			time.Sleep(10 * time.Millisecond)
		}
	}
}

func (s *fakeLanguageServer) send(message map[string]any) {
	message["jsonrpc"] = "2.0"
	body, _ := json.Marshal(message)
	fmt.Printf("Content-Length: %d\r\n\r\n%s", len(body), body)
}

func (s *fakeLanguageServer) load(path string) {
	data, _ := os.ReadFile(path)
	s.files[path] = string(data)
}

func pathOf(uri gjson.Result) string {
	parsed, _ := url.Parse(uri.String())
	return parsed.Path
}

func (s *fakeLanguageServer) handle(message gjson.Result) {
	params := message.Get("params")
	path := pathOf(params.Get("textDocument.uri"))
	answer := func(result any) { s.send(map[string]any{"id": message.Get("id").Value(), "result": result}) }

	switch message.Get("method").String() {
	case "initialize":
		answer(map[string]any{"capabilities": map[string]any{"diagnosticProvider": s.mode == "pull"}})
	case "textDocument/diagnostic":
		answer(map[string]any{"kind": "full", "items": s.check()[path]})
	case "shutdown", "$/ping":
		answer(nil)
	case "exit":
		os.Exit(0)
	case "textDocument/didOpen":
		s.files[path] = params.Get("textDocument.text").String()
		s.versions[path] = params.Get("textDocument.version").Int()
		s.publish()
	case "textDocument/didChange":
		s.misbehave("change")
		s.files[path] = params.Get("contentChanges.0.text").String()
		s.versions[path] = params.Get("textDocument.version").Int()
		s.publish()
	case "textDocument/didClose":
		delete(s.versions, path)
	case "workspace/didChangeWatchedFiles":
		for _, uri := range params.Get("changes.#.uri").Array() {
			if path := pathOf(uri); filepath.Ext(path) == ".x" && s.versions[path] == 0 {
				s.load(path)
			}
		}
		s.publish()
	}
}

func (s *fakeLanguageServer) publish() {
	if s.mode == "pull" {
		return
	}
	for path, diagnostics := range s.check() {
		params := map[string]any{"uri": (&url.URL{Scheme: "file", Path: path}).String(), "diagnostics": diagnostics}
		if s.mode != "unversioned" && s.versions[path] != 0 {
			params["version"] = s.versions[path]
		}
		s.send(map[string]any{"method": "textDocument/publishDiagnostics", "params": params})
	}
}

// check returns the diagnostics of every file.
func (s *fakeLanguageServer) check() map[string][]any {
	all := map[string][]any{}
	add := func(path string, line, severity int, message string) {
		place := map[string]any{"start": map[string]int{"line": line}}
		all[path] = append(all[path], map[string]any{"range": place, "severity": severity, "message": message})
	}
	everything := strings.Join(slices.Collect(maps.Values(s.files)), "")
	for path := range s.files {
		all[path] = []any{}
	}

	for path, content := range s.files {
		if strings.Contains(content, "garbled\n") {
			add(path, 0, 1, "cannot parse")
			continue
		}
		for line, code := range strings.Split(content, "\n") {
			switch verb, argument, _ := strings.Cut(code, " "); verb {
			case "bad":
				add(path, line, 1, argument)
			case "warn":
				add(path, line, 2, "only a warning")
			case "use":
				if !strings.Contains(everything, "def "+argument+"\n") {
					add(path, line, 1, "undefined: "+argument)
				}
			case "quote":
				quoted, _ := filepath.Abs(argument)
				data, _ := os.ReadFile(quoted)
				add(path, line, 1, fmt.Sprintf("cannot use %q here", strings.TrimSpace(string(data))))
				add(quoted, 0, 1, "this holds "+string(data))
			case "env":
				for _, variable := range os.Environ() {
					if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "LSP_") {
						add(path, line, 1, "has "+name)
					}
				}
			case "write":
				add(path, line, 1, fmt.Sprint("writing: ", os.WriteFile(argument, nil, 0o600)))
			case "pid":
				add(path, line, 1, fmt.Sprint("process ", os.Getpid(), "."))
			}
		}
	}
	return all
}
