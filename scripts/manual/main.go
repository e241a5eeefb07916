// Command manual writes the man pages and shell completions that a release ships, under share/.
package main

import (
	"errors"
	"log"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"github.com/bamboo/bamboo/internal/cli"
)

func main() {
	root := cli.Commands()
	root.DisableAutoGenTag = true

	if err := os.RemoveAll("share"); err != nil {
		log.Fatal(err)
	}
	if err := writeManPages(root, "share/man"); err != nil {
		log.Fatal(err)
	}
	if err := writeCompletions(root, "share/completions"); err != nil {
		log.Fatal(err)
	}
}

func writeManPages(root *cobra.Command, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	header := &doc.GenManHeader{Section: "1", Source: "bamboo", Manual: "bamboo manual"}
	return doc.GenManTree(root, header, dir)
}

func writeCompletions(root *cobra.Command, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	const withDescriptions = true
	return errors.Join(
		root.GenBashCompletionFileV2(dir+"/bamboo.bash", withDescriptions),
		root.GenZshCompletionFile(dir+"/_bamboo"),
		root.GenFishCompletionFile(dir+"/bamboo.fish", withDescriptions),
		root.GenPowerShellCompletionFileWithDesc(dir+"/bamboo.ps1"),
	)
}
