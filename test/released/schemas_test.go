//go:build linux

package released

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

// probeProfile states each key of a profile, from the schema that is derived from the decoder's own tags.
func probeProfile(t *testing.T, f *facts) {
	schema := gjson.Parse(newWorkspace(t).run("profile", "schema").stdout)
	walkSchema("profile", schema, func(path string, schema gjson.Result) {
		describeSchema(f, path, schema)
		for _, value := range schema.Get("enum").Array() {
			f.state("%s: allows %s", path, value.Raw)
		}
	})
}

const everyTool = `
databases: {main: {dsn: "sqlite:main.db"}}
knowledge: {}
cron: {enabled: true}
agents: {helper: {description: Helps}}
handoffs: [helper]
tools:
  allowed: ["*"]
  http_request: {endpoints: {status: {url: "${ANTHROPIC_BASE_URL}/none"}}}
mcp_servers: {remote: {url: %q}}
`

// probeTools states each built-in tool and its arguments, as a model is sent them.
func probeTools(t *testing.T, f *facts) {
	w := newWorkspace(t)
	describeOffered := func(args ...string) {
		w.script()
		w.run(args...)
		for _, tool := range gjson.GetBytes(w.lastRequest().Body, "tools").Array() {
			walkSchema(tool.Get("name").Str, tool.Get("input_schema"), func(path string, schema gjson.Result) {
				describeSchema(f, path, schema)
			})
		}
	}

	w.write(".bamboo/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies up\n---\nTidy up.\n")
	w.write("all.yaml", fmt.Sprintf(everyTool, startMCPServer(t, "Pings")))
	describeOffered("run", "--trust", "--profile", "all.yaml", "go")

	// Tools too large to list are reached through two others.
	w.write("large.yaml", fmt.Sprintf(everyTool, startMCPServer(t, strings.Repeat("Pings. ", 2000))))
	describeOffered("run", "--profile", "large.yaml", "--context-window", "4000", "--allowed-tools", "mcp__*", "go")

	// Steps that run side by side can send each other messages.
	w.write("flow.yaml", "steps: [{id: a, prompt: go}, {id: b, prompt: go}]")
	describeOffered("flow", "run", "flow.yaml")
}

// walkSchema visits a JSON Schema and each schema inside it. A path has * for any key and [] for any item.
func walkSchema(path string, schema gjson.Result, visit func(path string, schema gjson.Result)) {
	visit(path, schema)
	for name, property := range schema.Get("properties").Map() {
		walkSchema(path+"."+name, property, visit)
	}
	if values := schema.Get("additionalProperties"); values.IsObject() {
		walkSchema(path+".*", values, visit)
	}
	if items := schema.Get("items"); items.IsObject() {
		walkSchema(path+"[]", items, visit)
	}
}

func describeSchema(f *facts, path string, schema gjson.Result) {
	for _, kind := range schema.Get("type").Array() {
		f.state("%s: takes %s", path, kind.Str)
	}
	if schema.Get("$ref").Str == "#" {
		f.state("%s: takes a profile", path)
	}
	if !schema.Get("type").Exists() && !schema.Get("$ref").Exists() {
		f.state("%s: takes anything", path)
	}

	// The required keys make one fact, because one more of them is a break and not an addition.
	if schema.Get("properties").Exists() {
		var required []string
		for _, name := range schema.Get("required").Array() {
			required = append(required, name.Str)
		}
		slices.Sort(required)
		f.state("%s: requires %v", path, required)
	}
}
