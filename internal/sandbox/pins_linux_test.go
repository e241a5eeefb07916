package sandbox

import "testing"

func TestFilesMoveIntoAFolderThatCannotItselfBeMoved(t *testing.T) {
	p := newGitProject(t, "mkdir -p tools/git/hooks; git config core.hooksPath tools/git/hooks")
	p.stopped("mv tools moved", "mv tools/git tools/moved", "mv .git moved", "touch tools/git/hooks/pre-commit")
	p.expect(p.works("git mv file tools/git/file"))
}
