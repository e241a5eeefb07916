// Command manual writes the man pages and shell completions that a release ships, under share/.
package main

import (
	"errors"
	"log"
	"os"

	"github.com/spf13/cobra/doc"

	"github.com/bamboo/bamboo/internal/cli"
)

func main() {
	root := cli.Commands()
	root.DisableAutoGenTag = true
	if err := errors.Join(
		os.RemoveAll("share"), os.MkdirAll("share/man", 0o755), os.MkdirAll("share/completions", 0o755),
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "bamboo", Manual: "bamboo manual"}, "share/man"),
		root.GenBashCompletionFileV2("share/completions/bamboo.bash", true),
		root.GenZshCompletionFile("share/completions/_bamboo"),
		root.GenFishCompletionFile("share/completions/bamboo.fish", true),
		root.GenPowerShellCompletionFileWithDesc("share/completions/bamboo.ps1"),
	); err != nil {
		log.Fatal(err)
	}
}
