package patch

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

const sample = `*** Begin Patch
*** Add File: new.txt
+a $HOME ` + "`b`" + `

+c

*** Update File: /abs/old.py
*** Move to: moved.py
@@ class A:
@@     def f(self):
 *** Add File: context

-x
+y

@@ -1,2 +1,2 @@
+z
*** End of File
*** Delete File: gone
*** End Patch
`

func TestParse(t *testing.T) {
	want := []Section{
		{Operation: Add, Path: "new.txt", Content: "a $HOME `b`\n\nc\n"},
		{Operation: Update, Path: "/abs/old.py", MoveTo: "moved.py", Chunks: []Chunk{
			{
				Anchors: []string{"class A:", "    def f(self):"},
				Lines:   []Line{{Context, "*** Add File: context"}, {Context, ""}, {Removed, "x"}, {Added, "y"}},
			},
			{Lines: []Line{{Added, "z"}}, AtEnd: true},
		}},
		{Operation: Delete, Path: "gone"},
	}
	for _, written := range []string{
		sample,
		strings.ReplaceAll(sample, "\n", "\r\n"),
		"\n  <<'EOF'\n  " + sample + "EOF\n\n",
	} {
		got, err := Parse(written)
		for i := range got {
			got[i].header = 0
			got[i].moveHeader = 0
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %+v, %v", written, got, err)
		}
	}
}

func TestErrorsSayWhatToMend(t *testing.T) {
	within := func(body string) string { return "*** Begin Patch\n" + body + "*** End Patch" }
	for written, want := range map[string]string{
		"":                                     "the first line must be",
		"--- a/f\n+++ b/f\n":                   "the first line must be",
		"*** Begin Patch\n*** Delete File: f":  "the last line must be",
		within(""):                             "names no file",
		within("*** Add File:\n"):              "give a path",
		within("*** Add File: f\nplain\n"):     `line 3 of the patch is "plain"; each line of an added file`,
		within("*** Update File: f\n"):         "changes nothing",
		within("*** Update File: f\n@@\n a\n"): "changes nothing",
		within("*** Update File: f\n-a\nb\n"):  `line 4 of the patch is "b"; each line of an update`,
		within("*** Update File: f\n@@\n"):     "has no lines",
		within("*** Delete File: f\n-a\n"):     "start each file with",
		within("*** Add File: f\n+\x00\n"):     "NUL",

		within(strings.Repeat("*** Delete File: f\n", maxSections+1)): "more than 200 files",
	} {
		if _, err := Parse(written); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q gives %v, want %q", written, err, want)
		}
	}
}

func TestFromShell(t *testing.T) {
	workspace := t.TempDir()
	if err := os.MkdirAll(filepath.Join(workspace, "a b", "c"), 0o700); err != nil {
		t.Fatal(err)
	}
	document := "<<'EOF'\n" + sample + "EOF\n"
	for _, test := range []struct{ line, cwd, folder string }{
		{line: "apply_patch " + document},
		{line: "applypatch <<PATCH\n" + sample + "PATCH"},
		{line: "apply_patch '" + sample + "'"},
		{line: "cd 'a b' && apply_patch " + document, folder: "a b/"},
		{line: `cd a\ b/ &&apply_patch` + document, folder: "a b/"},
		{line: "cd c && apply_patch " + document, cwd: "a b", folder: "a b/c/"},
	} {
		want := sample
		for _, name := range []string{"new.txt", "moved.py", "gone"} {
			want = strings.Replace(want, name, test.folder+name, 1)
		}
		if got, ok := FromShell(test.line, workspace, test.cwd); !ok || got != want {
			t.Errorf("%.40q gives %t, %q", test.line, ok, got)
		}
	}

	for _, line := range []string{
		"echo apply_patch " + document,
		"cd missing && apply_patch " + document,
		"cd $DIR && apply_patch " + document,
		"cd $(pwd) && apply_patch " + document,
	} {
		if got, ok := FromShell(line, workspace, ""); ok {
			t.Errorf("%.40q is taken for %q", line, got)
		}
	}

	got, ok := FromShell("apply_patch "+document+"make test", workspace, "")
	if _, err := Parse(got); !ok || err == nil || !strings.Contains(err.Error(), "send the patch alone") {
		t.Errorf("a patch with a command after it gives %t, %v", ok, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add("<<EOF\n" + sample + "EOF")
	f.Add("*** Begin Patch\n*** Update File: f\n\n\n-a\n*** End of File\n\n\\ No newline at end of file\n*** End Patch")
	f.Fuzz(func(t *testing.T, written string) {
		sections, err := Parse(written)
		if err != nil {
			return
		}
		// Moving a patch to a folder changes its paths, and nothing else.
		moved, err := Parse(inFolder(written, "dir"))
		if err != nil || len(moved) != len(sections) {
			t.Fatalf("in a folder it gives %+v, %v", moved, err)
		}
		for i, section := range sections {
			if moved[i].Path != below("dir", section.Path) || len(moved[i].Chunks) != len(section.Chunks) {
				t.Errorf("%+v has become %+v", section, moved[i])
			}
		}
	})
}
