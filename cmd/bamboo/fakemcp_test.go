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

// pixel is a PNG image of one pixel.
const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="

// fakeMCP is a server of the handshake era, written by hand so that it can misbehave. It logs each request to
// requests.log. Its arguments are its traits:
//
//	noisy     prints a line that is not JSON, and floods standard error
//	launcher  starts a child that keeps standard output open
//	mute      answers nothing
//	deaf      does not answer server/discover
//	brittle   exits at server/discover
//	stuck     gives the same cursor for ever when it lists tools
//	large     has 500 more tools
//	tangled   has tools whose schemas are very deep, or have references that multiply
func fakeMCP() {
	savePID("server.pid", os.Getpid())
	if hasTrait("noisy") {
		fmt.Println("Listening...")
		fmt.Fprint(os.Stderr, strings.Repeat("noise\n", 200_000))
	}
	if hasTrait("launcher") {
		child := exec.Command("sleep", "600")
		child.Stdout = os.Stdout
		_ = child.Start()
		savePID("child.pid", child.Process.Pid)
	}

	log, _ := os.OpenFile("requests.log", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		fmt.Fprintln(log, lines.Text())
		fakeRespond(gjson.Parse(lines.Text()))
	}
}

func hasTrait(trait string) bool {
	return slices.Contains(os.Args[1:], trait)
}

func savePID(file string, pid int) {
	_ = os.WriteFile(file, []byte(strconv.Itoa(pid)), 0o600)
}

func fakeRespond(request gjson.Result) {
	id := request.Get("id")
	method := request.Get("method").Str
	isDiscovery := method == "server/discover"
	isHangingCall := method == "tools/call" && request.Get("params.name").Str == "hang"
	if !id.Exists() || isHangingCall || hasTrait("mute") || (isDiscovery && hasTrait("deaf")) {
		return
	}
	if isDiscovery && hasTrait("brittle") {
		os.Exit(1)
	}

	result, known := fakeResult(method, request.Get("params"))
	if !known {
		fmt.Printf(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32601,"message":"no such method"}}`+"\n", id.Raw)
		return
	}
	fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", id.Raw, result)
}

func fakeResult(method string, params gjson.Result) (result string, known bool) {
	switch method {
	case "initialize":
		return `{"protocolVersion":"2025-06-18","capabilities":{"tools":{},"prompts":{},"resources":{}},` +
			`"serverInfo":{"name":"fake","version":"1"},"instructions":"Use me wisely."}`, true
	case "tools/list":
		return fakeToolPage(params.Get("cursor").Str), true
	case "tools/call":
		return fakeToolResult(params.Get("name").Str, params.Get("arguments").Raw), true
	case "prompts/list":
		return `{"prompts":[{"name":"greet","arguments":[{"name":"who","required":true},{"name":"how"}]}]}`, true
	case "prompts/get":
		text := fmt.Sprintf("Greet %s, %s.", params.Get("arguments.who"), params.Get("arguments.how"))
		return `{"messages":[{"role":"user","content":{"type":"text","text":"` + text + `"}}]}`, true
	case "resources/list":
		return `{"resources":[{"uri":"mem://a","name":"first"}]}`, true
	case "resources/read":
		return `{"contents":[{"uri":"mem://a","text":"its text"}]}`, true
	}
	return "", false
}

// fakeToolPage lists ordinary tools on its first page, and those with awkward names and schemas on its second.
func fakeToolPage(cursor string) string {
	const noArguments = `{"type":"object","properties":{}}`
	tool := func(name, schema string) string {
		return fmt.Sprintf(`{"name":%q,"description":"Does %[1]s","inputSchema":%s}`, name, schema)
	}

	if cursor == "" {
		tools := []string{
			tool("echo", `{"type":"object","properties":{"z":{"maximum":9007199254740993},"a":{}}}`),
			tool("crash", noArguments),
			tool("hang", noArguments),
			tool("rich", noArguments),
		}
		return `{"nextCursor":"2","tools":[` + strings.Join(tools, ",") + `]}`
	}
	if hasTrait("stuck") {
		return `{"nextCursor":"2","tools":[` + tool("paged", noArguments) + `]}`
	}

	tools := []string{
		tool("a.b", noArguments),
		tool("a_b", noArguments),
		tool("x/y", `{}`),
		tool(strings.Repeat("long", 20), noArguments),
		tool("scalar", `{"type":"string"}`),
	}
	if hasTrait("tangled") {
		tools = append(tools,
			tool("deep", nested(4500, `{"type":"object","properties":{"a":`, `{}`, `}}`)),
			tool("doubling", multiplyingSchema(40, 2)),
			tool("fanning", multiplyingSchema(4, 200)),
			tool("inside", `{"type":"object","properties":{"a":`+multiplyingSchema(40, 2)+`}}`),
		)
	}
	if hasTrait("large") {
		const schema = `{"type":"object",` +
			`"properties":{"from":{"type":"string","description":"The first day to include"}}}`
		for i := range 500 {
			tools = append(tools, tool(fmt.Sprint("report_", i), schema))
		}
	}
	return `{"tools":[` + strings.Join(tools, ",") + `]}`
}

func nested(depth int, before, inmost, after string) string {
	return strings.Repeat(before, depth) + inmost + strings.Repeat(after, depth)
}

// multiplyingSchema returns a schema of an object with an id. At each level it refers that many times to the next.
func multiplyingSchema(levels, times int) string {
	var definitions strings.Builder
	for i := range levels {
		next := slices.Repeat([]string{fmt.Sprintf(`{"$ref":"#/$defs/d%d"}`, i+1)}, times)
		fmt.Fprintf(&definitions, `"d%d":{"allOf":[%s]},`, i, strings.Join(next, ","))
	}
	return fmt.Sprintf(`{"$ref":"#/$defs/d0","$defs":{%s"d%d":{"required":["id"]}}}`, &definitions, levels)
}

func fakeToolResult(name, arguments string) string {
	switch name {
	case "crash":
		fmt.Fprintln(os.Stderr, "out of memory")
		os.Exit(7)
	case "rich":
		content := []string{
			fmt.Sprintf(`{"type":"text","text":"key %s, mode %s"}`, os.Getenv("ANTHROPIC_API_KEY"), os.Getenv("MODE")),
			`{"type":"image","mimeType":"image/png","data":"` + pixel + `"}`,
			`{"type":"resource","resource":{"uri":"mem://a","text":"embedded"}}`,
			`{"type":"resource_link","uri":"mem://b","name":"b"}`,
		}
		return `{"isError":true,"content":[` + strings.Join(content, ",") + `]}`
	}
	return `{"content":[{"type":"text","text":"called ` + name + `"}],"structuredContent":` + arguments + `}`
}
