package proc

import (
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
)

var shellPath = sync.OnceValue(func() string { return findShell(runtime.GOOS, os.Getenv, exec.LookPath) })

// findShell returns the best bash that a system has, or else sh. Fixed places come before the PATH, which may lead
// into a workspace.
func findShell(system string, getenv func(string) string, lookPath func(string) (string, error)) string {
	candidates := []string{"/bin/bash", "bash", "/bin/sh"}
	switch system {
	case "darwin":
		// Apple's is version 3.2, which fails on much that models write.
		newer := []string{"/opt/homebrew/bin/bash", "/usr/local/bin/bash", "/opt/local/bin/bash"}
		candidates = append(newer, candidates...)
	case "windows":
		candidates = append(gitBashes(getenv, lookPath), "bash")
	}

	for _, name := range candidates {
		path, err := lookPath(name)
		if err == nil && !isWSLLauncher(path) {
			return path
		}
	}
	return "sh"
}

// gitBashes lists where Git for Windows may have put its bash.
func gitBashes(getenv func(string) string, lookPath func(string) (string, error)) []string {
	const inGit = `\bin\bash.exe`
	var places []string
	if git, err := lookPath("git"); err == nil {
		if root, found := strings.CutSuffix(strings.ToLower(git), `\cmd\git.exe`); found {
			places = append(places, root+inGit)
		}
	}
	if folder := getenv("ProgramFiles"); folder != "" {
		places = append(places, folder+`\Git`+inGit)
	}
	if folder := getenv("LOCALAPPDATA"); folder != "" {
		places = append(places, folder+`\Programs\Git`+inGit)
	}
	return places
}

// isWSLLauncher reports whether a bash would run the command in another system, with other files and tools.
func isWSLLauncher(path string) bool {
	path = strings.ToLower(path)
	return strings.HasSuffix(path, `\system32\bash.exe`) || strings.HasSuffix(path, `\windowsapps\bash.exe`)
}
