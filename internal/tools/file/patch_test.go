//go:build unix

package file

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/bamboo/bamboo/internal/patch"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/tools"
)

func wrapped(body string) string { return "*** Begin Patch\n" + body + "*** End Patch\n" }

func (w workspace) patch(body string) string {
	w.tools = tools.Set{w.PatchTool()}
	return w.call(tools.ApplyPatch, patchArgs{Patch: wrapped(body)})
}

func patched(content, chunks string) (string, error) {
	sections, err := patch.Parse(wrapped("*** Update File: f\n" + chunks))
	if err != nil {
		return "", err
	}
	result, _, err := applyChunks(content, sections[0].Chunks)
	return result, err
}

const twoClasses = "class A:\n  def f():\n    x\n    y\n  def g():\n    x\n    y\nclass B:\n  def f():\n    x\n    y\n"

func TestPatchTellsOfIndentationThatItIgnored(t *testing.T) {
	for chunk, wantsNote := range map[string]bool{
		"-x = 1\n+x = 2\n":         true,
		"-x = 1\n":                 false,
		"-\tx = 1\n+\tx = 2\n":     false,
		"-    x = 1\n+    x = 2\n": false,
	} {
		sections, err := patch.Parse(wrapped("*** Update File: f\n" + chunk))
		if err != nil {
			t.Fatal(err)
		}
		_, where, err := applyChunks("def f():\n\tx = 1\n", sections[0].Chunks)
		if err != nil || strings.Contains(where, "not indented") != wantsNote {
			t.Errorf("%q gave %q, %v", chunk, where, err)
		}
	}
}

func TestChunks(t *testing.T) {
	replacing := func(line int, with string) string {
		lines := strings.Split(twoClasses, "\n")
		lines[line-1] = with
		return strings.Join(lines, "\n")
	}
	tests := map[string]struct{ content, chunks, want, problem string }{
		"exact before loose":   {content: "a \na\n", chunks: "-a\n+b\n", want: "a \nb\n"},
		"trailing blanks":      {content: " a\na \nk\t\n", chunks: "-a\n+b\n k\n", want: " a\nb\nk\t\n"},
		"trimmed":              {content: "   k\n   a\n", chunks: " k\n-a\n+   b\n", want: "   k\n   b\n"},
		"typography":           {content: "“k” – x\na\n", chunks: " \"k\" - x\n-a\n+b\n", want: "“k” – x\nb\n"},
		"spaces for tabs":      {content: "\tk\n", chunks: "     k\n+        b\n", want: "\tk\n\t\tb\n"},
		"mixed endings":        {content: "a\r\nb\nc\r\n", chunks: " a\n+n\n b\n-c\n", want: "a\r\nn\r\nb\n"},
		"no final break":       {content: "a\r\nb", chunks: " b\n+c\n", want: "a\r\nb\r\nc"},
		"empty file":           {content: "", chunks: "+a\n", want: "a\n"},
		"only additions":       {content: "a\nb\n", chunks: "+c\n", want: "a\nb\nc\n"},
		"additions at anchor":  {content: "a\nb\n", chunks: "@@ a\n+c\n", want: "a\nc\nb\n"},
		"at the end":           {content: "a\na\n", chunks: "-a\n+b\n*** End of File\n", want: "a\nb\n"},
		"a line past the end":  {content: "a\n", chunks: "-a\n+b\n \n", want: "b\n"},
		"shared context":       {content: "a\nk\nb\n", chunks: "-a\n k\n@@\n k\n-b\n", want: "k\n"},
		"after an earlier one": {content: "a\nk\na\n", chunks: "-k\n@@\n-a\n", want: "a\n"},
		"anchor":               {content: twoClasses, chunks: "@@ def g():\n-    y\n+z\n", want: replacing(7, "z")},
		"start of an anchor":   {content: twoClasses, chunks: "@@ def g\n-    y\n+z\n", want: replacing(7, "z")},
		"two anchors": {
			content: twoClasses, chunks: "@@ class A:\n@@ def f():\n-    y\n+z\n", want: replacing(4, "z"),
		},
		"legacy bytes": {content: "\xe9\na\n", chunks: "-a\n+b\n", want: "\xe9\nb\n"},

		"ambiguous":            {content: "a\nk\na\n", chunks: "-a\n+b\n", problem: "more than one place (lines 1, 3)"},
		"ambiguous when loose": {content: " a\n\ta\n", chunks: "-a\n+b\n", problem: "more than one place"},
		"ambiguous anchor":     {content: twoClasses, chunks: "@@ def f():\n-    y\n", problem: "(lines 4, 11)"},
		"twice in the block":   {content: twoClasses, chunks: "@@ class A:\n-    y\n", problem: "(lines 4, 7)"},
		"no such anchor":       {content: "a\n", chunks: "@@ q\n-a\n", problem: `"q" after its @@`},
		"out of order":         {content: "a\nb\n", chunks: "-b\n@@\n-a\n", problem: "2 matches at line 1, above"},
		"not at the end":       {content: "a\nb\n", chunks: "-a\n*** End of File\n", problem: "at the end of the file"},
		"part of a line":       {content: "ab\n", chunks: "-a\n", problem: "chunk 1 was not found"},
		"beyond legacy":        {content: "\xe9\na\n", chunks: "-a\n+é\n", problem: "not UTF-8"},
	}
	for name, test := range tests {
		got, err := patched(test.content, test.chunks)
		failsAsWanted := (err != nil) == (test.problem != "") && strings.Contains(fmt.Sprint(err), test.problem)
		if got != test.want || !failsAsWanted {
			t.Errorf("%s: got %q, %v; want %q, %q", name, got, err, test.want, test.problem)
		}
	}
}

func TestPatchKeepsWhatFilesAre(t *testing.T) {
	utf16 := func(s string) string { return string(text.UTF16LE.Encode(s)) }
	w := newWorkspace(t, map[string]string{
		"wide": utf16("é\r\na\r\n"), "script": "\ufeffa\n", "picture": "\x00\x01", "junk": "\x00", "target": "a\n",
	})
	must(t, os.Chmod(w.path("script"), 0o750))
	must(t, os.Symlink("target", w.path("link")))

	got := w.patch("*** Update File: wide\n-a\n+b\n" +
		"*** Update File: script\n*** Move to: bin/run\n-a\n+b\n" +
		"*** Add File: script\n+fresh\n" +
		"*** Update File: picture\n*** Move to: image\n" +
		"*** Delete File: junk\n" +
		"*** Update File: link\n-a\n+b\n*** Update File: target\n-b\n+c\n")
	contains(t, got, "Edited wide at line 2\nEdited script at line 1, and moved it to bin/run\n"+
		"Created script (1 line)\nMoved picture to image\nDeleted junk\n")

	w.checkFile("wide", utf16("é\r\nb\r\n"))
	w.checkFile("bin/run", "\ufeffb\n")
	w.checkFile("script", "fresh\n")
	w.checkFile("image", "\x00\x01")
	w.checkFile("target", "c\n")
	w.checkEntries("bin image link script target wide")
	if info, err := os.Stat(w.path("bin/run")); err != nil || info.Mode().Perm() != 0o750 {
		t.Errorf("the moved script is %v, %v", info, err)
	}
}

func TestARefusedPatchChangesNothing(t *testing.T) {
	w := newWorkspace(t, map[string]string{"a": "one\n", "b": "the second\n", "stale": "x\n"})
	must(t, os.Symlink("b", w.path("link")))
	must(t, os.Link(w.path("a"), w.path("twin")))
	w.call("file_read", readArgs{Path: "stale"})
	w.put("stale", "x\ntheirs\n")

	for rest, want := range map[string]string{
		"*** Update File: b\n-the secnd\n":                         "the nearest lines are:\n1\tthe second",
		"*** Delete File: nope\n*** Update File: b\n@@ q\n+x\n":    "lists what does\nb: chunk 1",
		"*** Add File: b\n+x\n":                                    "have not read it",
		"*** Delete File: b\n*** Add File: b\n+x\n":                "have not read it",
		"*** Delete File: stale\n":                                 "changed since you read it",
		"*** Update File: b\n*** Move to: stale\n":                 "which exists",
		"*** Delete File: link\n":                                  "symbolic link",
		"*** Update File: twin\n-one\n":                            "the same file",
		"*** Add File: b/below\n+x\n":                              "cannot write b/below",
		"*** Add File: new\n+x\n":                                  "cannot write new",
		"*** Update File: b\n+[6 kB removed to save space]\n":      "only stands for text",
		"*** Add File: c\n+[3 lines, 1 kB, cut here; read them]\n": "only stands for text",
	} {
		got := w.patch("*** Update File: a\n-one\n+1\n*** Add File: new/deep/f\n+x\n" + rest)
		contains(t, got, "error: no file was changed: ")
		contains(t, got, want)
		w.checkFile("a", "one\n")
		w.checkEntries("a b link stale twin")
	}
}

// Something that takes no lock writes the last file once the call has read it, so that its commit fails.
func TestAFailureMidwayTakesBackWhatWasWritten(t *testing.T) {
	w := newWorkspace(t, map[string]string{"plain": "a\n", "linked": "a\n", "gone": "a\n", "last": "a\n"})
	must(t, os.Link(w.path("linked"), w.path("twin")))
	must(t, os.Chmod(w.path("plain"), 0o750))

	c := &change{files: w.Files, tool: tools.ApplyPatch}
	for _, name := range []string{"plain", "linked", "new/f", "gone", "last"} {
		c.include(tools.Path{Named: w.path(name), Real: w.path(name)})
	}
	c.revise = func(drafts []*draft) (string, error) {
		for _, d := range drafts[:3] {
			must(t, d.setContent("changed\n"))
		}
		drafts[3].after = fileState{}
		drafts[4].after = fileState{}
		w.put("last", "the user's\n")
		return "", nil
	}
	_, err := c.apply(t.Context())
	contains(t, fmt.Sprint(err), "cannot write last: something else has just changed it")

	for _, name := range []string{"plain", "linked", "twin", "gone"} {
		w.checkFile(name, "a\n")
	}
	w.checkFile("last", "the user's\n")
	w.checkEntries("gone last linked plain twin")
	if info, err := os.Stat(w.path("plain")); err != nil || info.Mode().Perm() != 0o750 {
		t.Errorf("the file that was put back is %v, %v", info, err)
	}
}

func TestALongChunkIsShownWhereItDiffers(t *testing.T) {
	var content, chunk strings.Builder
	for i := 1; i <= 40; i++ {
		fmt.Fprintf(&content, "line %d\n", i)
		fmt.Fprintf(&chunk, "-line %d\n", i)
	}
	w := newWorkspace(t, map[string]string{"f": strings.Replace(content.String(), "line 30", "other", 1)})
	got := w.patch("*** Update File: f\n" + chunk.String())
	contains(t, got, "differs from it at line 30")
	contains(t, got, "30\tother")
}

// A patch made from a change gives that change. Where lines repeat it may be refused, but is never misapplied.
func TestAGeneratedPatchRoundTrips(t *testing.T) {
	texts := rapid.SampledFrom([]string{"", "a", "b", "\ta", "a ", "+a", "-", "@@ a", "*** End Patch", "é"})
	kinds := rapid.SampledFrom([]patch.Kind{' ', ' ', ' ', ' ', '-', '+'})
	rapid.Check(t, func(t *rapid.T) {
		unique := rapid.Bool().Draw(t, "unique")
		ending := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending")
		lines := []patch.Line{{Kind: patch.Context, Text: "top"}, {Kind: patch.Added, Text: "new"}}
		for i := range rapid.IntRange(0, 40).Draw(t, "length") {
			line := patch.Line{Kind: kinds.Draw(t, "kind"), Text: texts.Draw(t, "text")}
			if unique {
				line.Text = fmt.Sprint(line.Text, i)
			}
			lines = append(lines, line)
		}

		// Each change has one line of context on either side.
		changes := func(i int) bool { return 0 <= i && i < len(lines) && lines[i].Kind != patch.Context }
		var chunks strings.Builder
		inChunk := false
		for i, line := range lines {
			wanted := changes(i-1) || changes(i) || changes(i+1)
			if wanted && !inChunk {
				chunks.WriteString("@@\n")
			}
			if wanted {
				chunks.WriteString(string(line.Kind) + line.Text + "\n")
			}
			inChunk = wanted
		}

		whole := patch.Chunk{Lines: lines}
		got, err := patched(strings.Join(whole.Old(), ending)+ending, chunks.String())
		if !unique && strings.Contains(fmt.Sprint(err), "more than one place") {
			return
		}
		if want := strings.Join(whole.New(), ending) + ending; err != nil || got != want {
			t.Fatalf("%s gives %q, %v; want %q", chunks.String(), got, err, want)
		}
	})
}

func FuzzChunks(f *testing.F) {
	f.Add(twoClasses, "@@ class A:\n@@ def f\n-    y\n+z\n@@\n+q\n")
	f.Add("a\r\n\tb", "-a\n     b\n \n*** End of File\n")
	f.Fuzz(func(t *testing.T, content, chunks string) {
		sections, err := patch.Parse(wrapped("*** Update File: f\n" + chunks))
		if err != nil {
			return
		}
		got, _, err := applyChunks(content+"\n", sections[0].Chunks)
		want := strings.Count(content, "\n") + 1
		for _, chunk := range sections[0].Chunks {
			want += len(chunk.New()) - len(chunk.Old())
		}
		if err == nil && strings.Count(got, "\n") != want {
			t.Errorf("got %q, want %d lines", got, want)
		}
	})
}
