package bamboo_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/bamboo/bamboo"
	"github.com/bamboo/bamboo/internal/modeltest"
)

// goEnv is the environment before TestMain hides the developer's own files.
var goEnv = os.Environ()

func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "bamboo-home")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(home)
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "CLAUDE_CONFIG_DIR"} {
		_ = os.Setenv(name, home)
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAProgramInAnotherModule(t *testing.T) {
	dir := t.TempDir()
	root, _ := os.Getwd()
	must(t, os.CopyFS(dir, os.DirFS("testdata/consumer")))
	for _, name := range []string{"go.mod", "go.sum"} { // the same versions, so that nothing has to be fetched
		content, err := os.ReadFile(name)
		must(t, err)
		const module = "github.com/bamboo/bamboo"
		own := strings.Replace(string(content), "module "+module, fmt.Sprintf("module example.com/consumer\nrequire %s v0.0.0\nreplace %[1]s => %q", module, root), 1)
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(own), 0o600))
	}
	build := exec.Command("go", "build", "-o", "consumer")
	build.Dir, build.Env = dir, goEnv
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	tools := sdk.NewServer(&sdk.Implementation{Name: "remote"}, nil)
	sdk.AddTool(tools, &sdk.Tool{Name: "ping"}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: "pong"}}}, nil, nil
	})
	remote := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return tools }, nil))
	defer remote.Close()
	server := modeltest.Start((&modeltest.Script{Turns: []modeltest.Turn{
		{Input: 7500, Calls: []modeltest.Call{{Name: "mcp__remote__ping"}, {Name: "shell", Args: `{"command": "touch ~/escaped"}`}, {Name: "shell", Args: `{"command": "rm x"}`}}},
		{Text: "done"},
	}}).Next)
	defer server.Close()
	run := exec.Command(filepath.Join(dir, "consumer"), t.TempDir(), remote.URL)
	run.Env = append(os.Environ(), "ANTHROPIC_API_KEY=scripted", "ANTHROPIC_BASE_URL="+server.URL)
	if out, err := run.CombinedOutput(); err != nil || string(out) != "compacting 3\nok done 1 true <nil>\ninterrupted 130\nmcp__remote__ping p*ng\n" {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestBadOptions(t *testing.T) {
	run := func(context.Context, struct{}) (string, error) { return "", nil }
	for want, option := range map[string]bamboo.Option{
		"needs a name":       bamboo.WithTools(bamboo.NewTool("two words", "", run)),
		"are a struct":       bamboo.WithTools(bamboo.NewTool("n", "", func(context.Context, int) (string, error) { return "", nil })),
		"the same name":      bamboo.WithTools(bamboo.NewTool("shell", "", run)),
		"unknown hook event": bamboo.WithHook("never", nil),
		"unknown key":        bamboo.Set("limits.cost", "1"),
		"unknown tool":       bamboo.WithBuiltInTools("bash"),
	} {
		if _, err := bamboo.New(t.Context(), model, option); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
