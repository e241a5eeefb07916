//go:build linux

// Package released checks that everything which has been released still holds.
//
// Each probe looks at the program as it is now and states what it finds, one fact a line. The lists in
// testdata/released hold the facts that the probes found at each release. A listed fact that is no longer found
// is a break, and a new fact is not. `make freeze` adds the new facts to the lists.
package released

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/bamboo/bamboo/internal/cli"
	"github.com/bamboo/bamboo/internal/flow/temporal"
)

const listDir = "../../testdata/released"

var freeze = flag.Bool("freeze", false, "add the facts that hold now to the lists in testdata/released")

// probes has the probe for each list, by the list's name.
var probes = map[string]func(*testing.T, *facts){
	"api":          probeAPI,
	"command-json": probeCommandJSON,
	"commands":     probeCommands,
	"events":       probeEvents,
	"hooks":        probeHooks,
	"outcomes":     probeOutcomes,
	"profile":      probeProfile,
	"tools":        probeTools,
	"variables":    probeVariables,
}

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"bamboo":         func() { os.Exit(cli.Main(os.Args[1:], temporal.Broker{})) },
		"offline-bamboo": func() { os.Exit(cli.Main(os.Args[1:], offlineBroker{})) },
	})
}

func TestReleasedFactsHold(t *testing.T) {
	for name, probe := range probes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			found := newFacts()
			probe(t, found)

			path := filepath.Join(listDir, name+".txt")
			released, err := readList(path)
			isFirstFreeze := *freeze && errors.Is(err, fs.ErrNotExist)
			if !isFirstFreeze {
				must(t, err)
			}
			for i, fact := range released {
				if !found.holds(fact) {
					t.Errorf("testdata/released/%s.txt:%d no longer holds: %s", name, i+1, fact)
				}
			}

			if *freeze && !t.Failed() {
				must(t, writeList(path, slices.AppendSeq(released, maps.Keys(found.stated))))
			}
		})
	}
}

func TestEveryListIsSortedAndHasAProbe(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(listDir, "*.txt"))
	must(t, err)
	for _, path := range paths {
		if probes[strings.TrimSuffix(filepath.Base(path), ".txt")] == nil {
			t.Errorf("no probe checks %s", path)
		}
		list, err := readList(path)
		must(t, err)
		if !slices.IsSorted(list) {
			t.Errorf("%s is not sorted", path)
		}
	}
}

// facts is what a probe has found.
type facts struct {
	stated map[string]bool
	// implied facts follow from stated ones. They satisfy a list, and are never added to one.
	implied map[string]bool
}

func newFacts() *facts {
	return &facts{stated: map[string]bool{}, implied: map[string]bool{}}
}

func (f *facts) state(format string, args ...any) {
	f.stated[fmt.Sprintf(format, args...)] = true
}

func (f *facts) stateIf(isTrue bool, fact string) {
	if isTrue {
		f.stated[fact] = true
	}
}

func (f *facts) holds(fact string) bool {
	return f.stated[fact] || f.implied[fact]
}

// onlyImplied returns a view of f that takes whatever is stated to it as implied.
func (f *facts) onlyImplied() *facts {
	return &facts{stated: f.implied, implied: f.implied}
}

func readList(path string) ([]string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(string(content), "\n"), "\n"), nil
}

func writeList(path string, list []string) error {
	slices.Sort(list)
	content := strings.Join(slices.Compact(list), "\n") + "\n"
	return os.WriteFile(path, []byte(content), 0o644)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
