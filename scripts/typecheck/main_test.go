package main

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

func TestFindsErrorsOfOnePlatformOnly(t *testing.T) {
	dir := t.TempDir()
	err := os.CopyFS(dir, fstest.MapFS{
		"go.mod":       {Data: []byte("module example\n\ngo 1.26\n")},
		"a.go":         {Data: []byte(`package a; import "syscall"; func group() int { return syscall.Getpgrp() }`)},
		"a_windows.go": {Data: []byte(`package a; func name() string { return 1 }`)},
	})
	if err != nil {
		t.Fatal(err)
	}

	problems, err := checkPlatform(dir, "darwin/arm64")
	if err != nil || len(problems) > 0 {
		t.Errorf("on macOS: %q, %v", problems, err)
	}

	problems, err = checkPlatform(dir, "windows/amd64")
	if err != nil || len(problems) != 2 {
		t.Fatalf("on Windows: %q, %v", problems, err)
	}
	for i, want := range []string{"undefined: syscall.Getpgrp", "a_windows.go:1"} {
		if !strings.Contains(problems[i], want) {
			t.Errorf("no %q in %q", want, problems[i])
		}
	}
}
