package repl

import (
	"cmp"
	"errors"
	"os"
	"os/exec"

	tea "charm.land/bubbletea/v2"

	"github.com/bamboo/bamboo/internal/compose"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/proc"
)

// externalEditMsg carries a draft back from the user's own editor.
type externalEditMsg struct {
	content string
	err     error
}

// openExternalEditor hands the terminal to the user's own editor. The result comes as an [externalEditMsg].
func (e *editor) openExternalEditor() tea.Cmd {
	path, err := writeDraftFile(e.content())
	if err != nil {
		return func() tea.Msg { return externalEditMsg{err: err} }
	}

	// The variable may hold arguments too, so a shell reads it. The shell's $0 is "editor", and its $1 is the path.
	command := cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")
	argv := append(proc.Shell(command+` "$1"`), "editor", path)
	return tea.ExecProcess(exec.Command(argv[0], argv[1:]...), func(err error) tea.Msg {
		defer os.Remove(path)
		content, readErr := paths.ReadText(path, compose.MaxInput)
		return externalEditMsg{content: content, err: cmp.Or(err, readErr)}
	})
}

func writeDraftFile(content string) (path string, err error) {
	file, err := os.CreateTemp("", "bamboo-*.md")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(content)
	return file.Name(), errors.Join(err, file.Close())
}
