package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="

// fakeMCP is a server of the handshake era, written by hand so that it can misbehave. Its arguments
// say how. It logs each request to requests.log.
func fakeMCP() {
	is := func(trait string) bool { return slices.Contains(os.Args[1:], trait) }
	_ = os.WriteFile("server.pid", []byte(strconv.Itoa(os.Getpid())), 0o600)
	if is("noisy") {
		fmt.Println("Listening...")
		fmt.Fprint(os.Stderr, strings.Repeat("noise\n", 200_000))
	}
	if is("launcher") {
		child := exec.Command("sleep", "600")
		child.Stdout = os.Stdout
		_ = child.Start()
		_ = os.WriteFile("child.pid", []byte(strconv.Itoa(child.Process.Pid)), 0o600)
	}
	log, _ := os.OpenFile("requests.log", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		fmt.Fprintln(log, lines.Text())
		r := gjson.Parse(lines.Text())
		method := r.Get("method").Str
		switch result := fakeAnswer(method, r.Get("params"), is); {
		case !r.Get("id").Exists(), is("mute"), method == "server/discover" && is("deaf"), result == "silence":
		case method == "server/discover" && is("brittle"):
			os.Exit(1)
		case result == "":
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"no such method"}}`+"\n", r.Get("id").Raw)
		default:
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", r.Get("id").Raw, result)
		}
	}
}

func fakeAnswer(method string, params gjson.Result, is func(string) bool) string {
	tool := func(name, schema string) string {
		return fmt.Sprintf(`{"name":%q,"description":"Does %[1]s","inputSchema":%s}`, name, schema)
	}
	const plain = `{"type":"object","properties":{}}`
	switch name := params.Get("name").Str; method {
	case "initialize":
		return `{"protocolVersion":"2025-06-18","capabilities":{"tools":{},"prompts":{},"resources":{}},"serverInfo":{"name":"fake","version":"1"},"instructions":"Use me wisely."}`
	case "tools/list":
		all := []string{tool("echo", `{"type":"object","properties":{"z":{"maximum":9007199254740993},"a":{}}}`), tool("crash", plain), tool("hang", plain), tool("rich", plain)}
		switch cursor := params.Get("cursor").Str; {
		case cursor == "":
			return `{"nextCursor":"2","tools":[` + strings.Join(all, ",") + `]}`
		case is("stuck"):
			return `{"nextCursor":"2","tools":[` + tool("paged", plain) + `]}`
		}
		all = []string{tool("a.b", plain), tool("a_b", plain), tool("x/y", `{}`), tool(strings.Repeat("long", 20), plain), tool("scalar", `{"type":"string"}`)}
		for i := 0; is("large") && i < 500; i++ {
			all = append(all, tool(fmt.Sprint("report_", i), `{"type":"object","properties":{"from":{"type":"string","description":"The first day to include"}}}`))
		}
		return `{"tools":[` + strings.Join(all, ",") + `]}`
	case "tools/call":
		switch name {
		case "crash":
			fmt.Fprintln(os.Stderr, "out of memory")
			os.Exit(7)
		case "hang":
			return "silence"
		case "rich":
			return `{"isError":true,"content":[{"type":"text","text":"key ` + os.Getenv("ANTHROPIC_API_KEY") + `, mode ` + os.Getenv("MODE") + `"},{"type":"image","mimeType":"image/png","data":"` + pixel + `"},` +
				`{"type":"resource","resource":{"uri":"mem://a","text":"embedded"}},{"type":"resource_link","uri":"mem://b","name":"b"}]}`
		}
		return `{"content":[{"type":"text","text":"called ` + name + `"}],"structuredContent":` + params.Get("arguments").Raw + `}`
	case "prompts/list":
		return `{"prompts":[{"name":"greet","arguments":[{"name":"who","required":true},{"name":"how"}]}]}`
	case "prompts/get":
		return fmt.Sprintf(`{"messages":[{"role":"user","content":{"type":"text","text":"Greet %s, %s."}}]}`, params.Get("arguments.who"), params.Get("arguments.how"))
	case "resources/list":
		return `{"resources":[{"uri":"mem://a","name":"first"}]}`
	case "resources/read":
		return `{"contents":[{"uri":"mem://a","text":"its text"}]}`
	}
	return ""
}
