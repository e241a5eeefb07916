//go:build unix

package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestTheManualsSecurityListsMatchTheCode(t *testing.T) {
	lists := []struct{ page, firstEntry, source, variable string }{
		{"security.md", "rm", "policy/risky.go", "riskyCommands"},
		{"security.md", "node_modules", "policy/caches.go", "cacheFolders"},
		{"security.md", "*.pyc", "policy/caches.go", "cacheFiles"},
		{"security.md", "*.js", "policy/caches.go", "outputFiles"},
		{"sandbox.md", "~/.ssh", "sandbox/credentials.go", "places"},
		{"sandbox.md", "AWS_SHARED_CREDENTIALS_FILE", "sandbox/credentials.go", "variables"},
		{"git.md", "user.name", "gitrepo/harmless.go", "plainKeys"},
	}
	for _, list := range lists {
		t.Run(list.variable, func(t *testing.T) {
			inManual := entriesOfTextBlock(t, "../../docs/"+list.page, list.firstEntry)
			inCode := entriesOfGoList(t, "../../internal/"+list.source, list.variable)
			if !slices.Equal(inManual, inCode) {
				t.Errorf("docs/%s lists\n%q\nbut internal/%s has\n%q", list.page, inManual, list.source, inCode)
			}
		})
	}
}

// entriesOfTextBlock splits a page's text block at commas and line ends. It drops the ~/ of a path.
func entriesOfTextBlock(t *testing.T, page, firstEntry string) []string {
	block := firstGroupInFile(t, page, "(?s)```text\n("+regexp.QuoteMeta(firstEntry)+",.*?)\n```")
	return regexp.MustCompile(`,\s+|\n+`).Split(strings.ReplaceAll(block, "~/", ""), -1)
}

// entriesOfGoList returns the strings in a slice literal. It drops the final " *" of a command's pattern.
func entriesOfGoList(t *testing.T, source, variable string) []string {
	literal := firstGroupInFile(t, source, `(?s)\b`+variable+` +:?= \[\]string\{\n(.*?)\n\t?\}`)

	// The manual gives the default place of each XDG folder.
	literal = strings.NewReplacer(
		`config + "`, `".config`,
		`paths.XDG("XDG_DATA_HOME", ".local/share") + "`, `".local/share`,
	).Replace(literal)

	var entries []string
	for _, quoted := range regexp.MustCompile(`"(.*?)"`).FindAllStringSubmatch(literal, -1) {
		entries = append(entries, strings.TrimSuffix(quoted[1], " *"))
	}
	return entries
}

func firstGroupInFile(t *testing.T, path, pattern string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	match := regexp.MustCompile(pattern).FindStringSubmatch(string(content))
	if match == nil {
		t.Fatalf("%s has nothing that matches %s", path, pattern)
	}
	return match[1]
}
