package proc

import (
	"os/exec"
	"testing"
)

func TestFindShell(t *testing.T) {
	const wsl = `C:\Windows\System32\bash.exe`
	tests := []struct {
		system string
		// programs has the path of each name that can be run.
		programs map[string]string
		want     string
	}{
		{"linux", map[string]string{"/bin/bash": "/bin/bash", "bash": "/project/bash"}, "/bin/bash"},
		{"darwin", map[string]string{"/bin/bash": "/bin/bash", "/opt/homebrew/bin/bash": "brewed"}, "brewed"},
		{"darwin", map[string]string{"/bin/bash": "/bin/bash", "bash": "/project/bash"}, "/bin/bash"},
		{"windows", map[string]string{"bash": wsl, `P:\Git\bin\bash.exe`: "installed"}, "installed"},
		{
			"windows",
			map[string]string{"bash": wsl, "git": `d:\git\cmd\git.exe`, `d:\git\bin\bash.exe`: "git's"},
			"git's",
		},
		{"windows", map[string]string{"bash": `C:\msys64\usr\bin\bash.exe`}, `C:\msys64\usr\bin\bash.exe`},
		{"windows", map[string]string{"bash": wsl}, "sh"},
	}
	for _, test := range tests {
		lookPath := func(name string) (string, error) {
			if path, found := test.programs[name]; found {
				return path, nil
			}
			return "", exec.ErrNotFound
		}
		if got := findShell(test.system, func(string) string { return "P:" }, lookPath); got != test.want {
			t.Errorf("%s with %v: got %s, want %s", test.system, test.programs, got, test.want)
		}
	}
}
