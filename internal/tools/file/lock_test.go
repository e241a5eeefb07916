//go:build unix

package file

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/bamboo/bamboo/internal/text"
)

// anotherAgent returns tools on the same folder that share nothing else.
func (w workspace) anotherAgent() workspace {
	other := workspace{t: w.t}
	other.Files = &Files{Workspace: w.Workspace, MaxOutput: w.MaxOutput, MayList: w.MayList, Screen: w.Screen}
	other.tools = other.Tools()
	return other
}

func (w workspace) checkEntries(want string) {
	w.t.Helper()
	entries, err := os.ReadDir(w.Workspace)
	must(w.t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if got := strings.Join(names, " "); got != want {
		w.t.Errorf("the workspace holds %q, want %q", got, want)
	}
}

func TestEditsAtOnceAllLand(t *testing.T) {
	const agents = 12
	var before strings.Builder
	for i := range agents {
		fmt.Fprintf(&before, "old %d.\n", i)
	}

	for kind, link := range map[string]func(string, string) error{"symbolic": os.Symlink, "hard": os.Link} {
		t.Run(kind, func(t *testing.T) {
			w := newWorkspace(t, map[string]string{"f": before.String()})
			must(t, link(w.path("f"), w.path("link")))

			var running sync.WaitGroup
			for i := range agents {
				running.Go(func() {
					args := editArgs{Path: "f", Old: fmt.Sprintf("old %d.", i), New: fmt.Sprintf("newer %d.", i)}
					if i%2 == 1 {
						args.Path = "link"
					}
					contains(t, w.anotherAgent().call("file_edit", args), "Edited")
				})
			}
			running.Wait()
			w.checkFile("f", strings.ReplaceAll(before.String(), "old", "newer"))
			w.checkEntries("f link")
		})
	}
}

func TestOnlyOneAgentCreatesAFile(t *testing.T) {
	w := newWorkspace(t, nil)
	var created atomic.Int32
	var winner string
	var running sync.WaitGroup
	for i := range 12 {
		running.Go(func() {
			content := fmt.Sprint("by ", i)
			result := w.anotherAgent().call("file_write", writeArgs{Path: "f", Content: content})
			if !strings.HasPrefix(result, "error: ") && created.Add(1) == 1 {
				winner = content
			}
		})
	}
	running.Wait()
	if created.Load() != 1 {
		t.Errorf("%d agents were told that they had written it", created.Load())
	}
	w.checkFile("f", winner)
	w.checkEntries("f")
}

func TestNoStandInIsWritten(t *testing.T) {
	const refused = "only stands for text that was left out"
	const documented = "The note is:\n[6 kB removed to save space]\n"
	w := newWorkspace(t, map[string]string{"long": strings.Repeat("x ", 2000) + "\nend\n", "doc": documented})

	_, clipped, _ := strings.Cut(w.call("file_read", readArgs{Path: "long"}), "\t")
	contains(t, w.call("file_write", writeArgs{Path: "long", Content: clipped}), refused)
	for _, note := range []string{
		text.Removed.With("1.5 MB"),
		text.CutHere.With("3 lines", "200 bytes", "read or search them in /a/b.txt"),
		text.MoreFollows.With(2001),
	} {
		contains(t, w.call("file_write", writeArgs{Path: "new", Content: "a\r\n" + note + "\r\nb"}), refused)
		contains(t, w.call("file_edit", editArgs{Path: "long", Old: "en", New: note}), refused)
	}
	w.checkEntries("doc long")

	// A file may have such a line already, and anyone may mention one.
	w.call("file_read", readArgs{Path: "doc"})
	mention := "Look for `[2 kB removed to save space]`.\n"
	contains(t, w.call("file_write", writeArgs{Path: "doc", Content: documented + mention}), "Wrote")
	contains(t, w.call("file_write", writeArgs{Path: "prose", Content: "[3 verses left out]\n"}), "Created")
}
