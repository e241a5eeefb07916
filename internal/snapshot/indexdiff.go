package snapshot

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
)

// indexListing reads the output of `git ls-files --stage -z` a file at a time, which is in order of name.
type indexListing struct {
	source *bufio.Reader
	// end says, once all has been read, whether that was the whole.
	end func() error
	// entry is the next one, with its null byte, and is empty after the last.
	entry string
}

func newIndexListing(source io.Reader, end func() error) *indexListing {
	listing := &indexListing{source: bufio.NewReader(source), end: end}
	listing.advance()
	return listing
}

// listIndexFile lists any file that is, or was, a repository's index.
func listIndexFile(ctx context.Context, repository Name, file string) *indexListing {
	git := gitCommand(ctx, string(repository), listIndex...)
	git.Env = append(git.Env, "GIT_INDEX_FILE="+file)
	output, err := git.StdoutPipe()
	if err == nil {
		err = git.Start()
	}
	if err != nil {
		return newIndexListing(strings.NewReader(""), func() error { return err })
	}
	return newIndexListing(output, git.Wait)
}

func (l *indexListing) advance() {
	entry, err := l.source.ReadString(0)
	if err != nil {
		entry = ""
	}
	l.entry = entry
}

func (l *indexListing) file() string {
	_, file, _ := strings.Cut(strings.TrimSuffix(l.entry, "\x00"), "\t")
	return file
}

// take returns the entries of a file, if that is the next. One with a merge conflict has several.
func (l *indexListing) take(file string) string {
	var entries strings.Builder
	for l.entry != "" && l.file() == file {
		entries.WriteString(l.entry)
		l.advance()
	}
	return entries.String()
}

// differingEntries also returns the input with which `git update-index -z --index-info` turns after into before.
func differingEntries(before, after *indexListing) (files []Name, input []byte) {
	var lines bytes.Buffer
	for before.entry != "" || after.entry != "" {
		file := before.file()
		if before.entry == "" || after.entry != "" && after.file() < file {
			file = after.file()
		}
		was := before.take(file)
		is := after.take(file)
		if was == is {
			continue
		}
		files = append(files, Name(file))
		object := strings.Fields(was + is)[1]
		fmt.Fprintf(&lines, "0 %s\t%s\x00%s", strings.Repeat("0", len(object)), file, was)
	}
	return files, lines.Bytes()
}
