// Package startup checks what every start of bamboo pays for. It goes by counts that the runtime and the linker
// give, and times nothing.
package startup

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	// With this import, a change to the program is a change to the test, and go does not reuse an earlier result.
	_ "github.com/bamboo/bamboo/internal/cli"
	"github.com/bamboo/bamboo/internal/modeltest"
)

const module = "github.com/bamboo/bamboo"

// cost is what an init takes from the heap.
type cost struct {
	bytes       int
	allocations int
}

func (c cost) exceeds(limit cost) bool {
	return c.bytes > limit.bytes || c.allocations > limit.allocations
}

func (c cost) String() string {
	return fmt.Sprintf("%d bytes in %d allocations", c.bytes, c.allocations)
}

// Before raising a limit, try sync.OnceValue or a narrower import, and compare `go test ./bench -bench Start`.
var (
	ownLimit     = cost{bytes: 8_000, allocations: 100}
	libraryLimit = cost{bytes: 40_000, allocations: 450}
	totalLimit   = cost{bytes: 1_250_000, allocations: 7_500}

	// heavyLibraries are over libraryLimit, and are needed all the same.
	heavyLibraries = map[string]cost{
		"github.com/google/jsonschema-go/jsonschema": {bytes: 95_000, allocations: 350},
		"github.com/openai/openai-go/v3/responses":   {bytes: 90_000, allocations: 750},
		"github.com/yuin/goldmark/parser":            {bytes: 130_000, allocations: 1_100},
		"github.com/yuin/goldmark/util":              {bytes: 160_000, allocations: 520},
		"golang.org/x/net/html":                      {bytes: 150_000, allocations: 60},
	}
)

// maxInits bounds the packages that have an init. Even one that allocates nothing brings its code into memory.
const maxInits = 310

func TestBamboo(t *testing.T) {
	built := build(t, module+"/cmd/bamboo")
	inits := traceInits(t, built.path)

	t.Run("no init is heavy", func(t *testing.T) {
		for _, complaint := range heavyInits(inits) {
			t.Error(complaint)
		}
	})
	t.Run("no method is looked up by name", func(t *testing.T) {
		if len(built.methodLookups) > 0 {
			t.Errorf("the linker keeps every exported method, because of these references:\n%s\n"+
				"follow them back in the output of `go build -ldflags=-dumpdep ./cmd/bamboo`",
				strings.Join(built.methodLookups, "\n"))
		}
	})
	t.Run("a short turn is small", func(t *testing.T) { checkShortTurn(t, built.path) })
	t.Run("the stack is reserved before other inits need it", func(t *testing.T) {
		place := func(name string) int {
			return slices.IndexFunc(inits, func(each packageInit) bool { return each.name == name })
		}
		if reserved := place(module + "/internal/stack"); reserved < 0 || reserved > place("reflect") {
			t.Error("the init of internal/stack does not run before that of reflect; see what it imports")
		}
	})
}

// checkShortTurn has a turn of one request, in a repository, with the default profile.
func checkShortTurn(t *testing.T, path string) {
	const maxRequest = 7_000
	server := modeltest.Start(func(request *modeltest.Request) (modeltest.Turn, error) {
		if len(request.Body) >= maxRequest {
			t.Errorf("the first request has %d bytes, and must stay under %d", len(request.Body), maxRequest)
		}
		return modeltest.Turn{Text: "Done"}, nil
	})
	defer server.Close()

	workspace := t.TempDir()
	if out, err := exec.Command("git", "init", workspace).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	cmd := exec.Command(path, "run", "--permission-mode", "auto", "Run the checks and report.")
	cmd.Dir = workspace
	cmd.Env = []string{
		"HOME=" + t.TempDir(),
		"ANTHROPIC_API_KEY=test",
		"ANTHROPIC_BASE_URL=" + server.URL,
		"GODEBUG=gctrace=1",
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	if bytes.Contains(out, []byte("gc 1 @")) {
		t.Errorf("the turn has allocated enough for a collection:\n%s", out)
	}
}

func TestAHeavyInitIsNoticed(t *testing.T) {
	complaints := heavyInits(traceInits(t, build(t, "./testdata/heavyinit").path))
	if len(complaints) != 1 || !strings.Contains(complaints[0], "the init of main takes") {
		t.Errorf("got %q", complaints)
	}
}

func TestManyLightInitsAreNoticed(t *testing.T) {
	light := packageInit{name: "example.com/light", cost: libraryLimit}
	complaints := heavyInits(slices.Repeat([]packageInit{light}, maxInits+1))
	if len(complaints) != 2 {
		t.Errorf("got %q, want one complaint of their cost and one of their number", complaints)
	}
}

func TestALookupByNameIsNoticed(t *testing.T) {
	lookups := strings.Join(build(t, "./testdata/methodbyname").methodLookups, "\n")
	if !strings.Contains(lookups, "text/template.(*state).evalField") {
		t.Errorf("got %q", lookups)
	}
}

// program is what the linker has made.
type program struct {
	path string
	// methodLookups are the references to functions that may call any method through reflection.
	methodLookups []string
}

func build(t *testing.T, mainPackage string) program {
	t.Helper()
	built := program{path: filepath.Join(t.TempDir(), "program.exe")}

	// The linker prints each reference that it follows, as "FROM -> TO", with marks after the names.
	cmd := exec.Command("go", "build", "-ldflags=-w -dumpdep", "-o", built.path, mainPackage)
	references, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, references[max(len(references)-2000, 0):])
	}
	for line := range bytes.Lines(references) {
		if reference := bytes.TrimSpace(line); bytes.HasSuffix(reference, []byte("<ReflectMethod>")) {
			built.methodLookups = append(built.methodLookups, string(reference))
		}
	}
	return built
}

// packageInit is the initialisation of one package: its variables and its init functions.
type packageInit struct {
	name string
	cost cost
}

// traceInits runs a program, and returns its inits in their order.
func traceInits(t *testing.T, path string) []packageInit {
	t.Helper()
	cmd := exec.Command(path, "--version")
	cmd.Env = []string{"GODEBUG=inittrace=1"} // Some inits copy the environment, or search the PATH.
	trace, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, trace)
	}

	var inits []packageInit
	for line := range strings.Lines(string(trace)) {
		if !strings.HasPrefix(line, "init ") {
			continue
		}
		var traced packageInit
		var began, took float64
		_, err := fmt.Sscanf(line, "init %s @%f ms, %f ms clock, %d bytes, %d allocs",
			&traced.name, &began, &took, &traced.cost.bytes, &traced.cost.allocations)
		if err != nil {
			t.Fatalf("%v: %s", err, line)
		}
		inits = append(inits, traced)
	}
	return inits
}

// heavyInits returns a complaint for each limit that the inits exceed.
func heavyInits(inits []packageInit) []string {
	var complaints []string
	var total cost
	for _, each := range inits {
		total.bytes += each.cost.bytes
		total.allocations += each.cost.allocations
		if limit := limitOf(each.name); each.cost.exceeds(limit) {
			complaints = append(complaints,
				fmt.Sprintf("the init of %s takes %v, and may take %v", each.name, each.cost, limit))
		}
	}

	if total.exceeds(totalLimit) {
		complaints = append(complaints, fmt.Sprintf("all inits take %v, and may take %v", total, totalLimit))
	}
	if len(inits) > maxInits {
		complaints = append(complaints, fmt.Sprintf("%d packages have an init, and %d may", len(inits), maxInits))
	}
	return complaints
}

func limitOf(name string) cost {
	if limit, isHeavy := heavyLibraries[name]; isHeavy {
		return limit
	}
	if name == "main" || strings.HasPrefix(name, module) {
		return ownLimit
	}
	return libraryLimit
}
