package secret

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/gitrepo"
	"github.com/bamboo/bamboo/internal/paths"
)

var (
	// exampleWords mark a .env file that is there to be copied, and holds no secret.
	exampleWords = []string{"example", "sample", "template", "tmpl", "tpl", "dist"}
	// testWords mark one that is for a project's tests.
	testWords = []string{"test", "tests", "testing", "ci", "e2e"}
	// codeExtensions are those of programs with names like .env.js.
	codeExtensions = []string{".js", ".cjs", ".mjs", ".ts", ".py", ".rb", ".php", ".go", ".md"}

	// assignmentPattern matches a line up to its value. The line may be a comment, which often holds an old secret.
	assignmentPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^[ \t#]*(?:(?:export|set|declare -x)[ \t]+)?([\w.-]+)[ \t]*(?:=|:[ \t])[ \t]*`)
	})
	// defaultPattern matches ${NAME:-default}.
	defaultPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\$\{\w+:?[-=](.+)\}$`) })
)

// isEnvFile reports whether a file's name is that of a .env file, or of an example of one.
func isEnvFile(name string) bool {
	name = strings.ToLower(name)
	if slices.Contains(codeExtensions, filepath.Ext(name)) {
		return false
	}
	for _, prefix := range []string{".env.", ".env-", ".env_", ".envrc", ".dev.vars", ".flaskenv"} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return strings.HasSuffix(name, ".env") || strings.Contains(name, ".env.")
}

func isExample(name string) bool { return hasWord(name, exampleWords) }

func hasWord(name string, wanted []string) bool {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return strings.ContainsRune("._-", r) })
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
}

// parseEnvFile returns every reading of every value in a .env file. Loaders disagree about comments and escapes, and
// both the text as written and what a program makes of it must be masked. So no loader's own parser will do: each
// gives one reading, keeps only the last value of a name, and stops at a line that it does not understand.
func parseEnvFile(content string) []variable {
	content = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(content)

	var variables []variable
	for _, match := range assignmentPattern().FindAllStringSubmatchIndex(content, -1) {
		name := content[match[2]:match[3]]
		isComment := strings.Contains(content[match[0]:match[2]], "#")
		if isComment && !strings.Contains(content[match[3]:match[1]], "=") {
			continue // It is prose, such as "# Password: ask the team".
		}
		for _, value := range readValue(content[match[1]:]) {
			if fallback := defaultPattern().FindStringSubmatch(value); fallback != nil {
				value = fallback[1]
			}
			variables = append(variables, variable{name: name, value: value})
		}
	}
	return variables
}

// readValue returns the readings of the value at the start of rest, which runs to the end of the file.
func readValue(rest string) []string {
	if written, ok := quoted(rest); ok {
		unescaper := strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\'`, `'`, `\\`, `\`, `\$`, `$`)
		return []string{written, unescaper.Replace(written)}
	}

	line, _, _ := strings.Cut(rest, "\n")
	line, _, _ = strings.Cut(strings.ReplaceAll(line, "\t", " "), " #")
	if strings.HasPrefix(line, "#") && strings.Contains(line, " ") {
		return nil // There is a comment and no value.
	}
	line = strings.TrimRight(strings.TrimLeft(line, "\"'`"), " ;")
	beforeHash, _, _ := strings.Cut(line, "#")
	return []string{line, beforeHash}
}

// quoted returns what is between the quote that rest starts with and its partner, which may be on a later line.
func quoted(rest string) (string, bool) {
	if rest == "" || !strings.ContainsRune("\"'`", rune(rest[0])) {
		return "", false
	}
	for i := 1; i < len(rest); i++ {
		if rest[i] == '\\' {
			i++
			continue
		}
		if rest[i] != rest[0] {
			continue
		}
		// A quote that opens the next value is no partner for one that was never closed.
		opensAnother := strings.Contains(rest[:i], "\n") && rest[i-1] == '=' && i+1 < len(rest) && rest[i+1] > ' '
		return rest[1:i], !opensAnother
	}
	return "", false
}

// addEnvFile marks the secrets in a .env file. Example is the text of such files that everyone may see.
func (s *Set) addEnvFile(content, example string) {
	variables := parseEnvFile(content)
	examples := parseEnvFile(example)

	// A password that is also the user's name, or was copied from the example, is in the project's code too.
	var public []string
	for _, v := range variables {
		if isSettingName(v.name) && !isSecretName(v.name) || isOrdinaryName(v.name) {
			public = append(public, v.value)
		}
	}
	for _, v := range examples {
		public = append(public, v.value)
	}

	for _, v := range variables {
		anyName := !slices.Contains(examples, v)
		s.addFound(v.secrets(anyName, public))
	}
}

// isCommittedForTests reports whether a .env file is one like .env.test, and is as git has it. Its values are made
// up, and the tests repeat them.
func isCommittedForTests(path string) bool {
	if !hasWord(filepath.Base(path), testWords) {
		return false
	}
	repository, ok := gitrepo.Find(filepath.Dir(path))
	if !ok {
		return false
	}
	index, err := os.OpenFile(filepath.Join(repository.GitDir, "index"), paths.ReadFlags, 0)
	if err != nil {
		return false
	}
	defer index.Close()

	entries, _ := repository.ReadIndex(index) // An index that cannot be read tracks nothing.
	name, _ := filepath.Rel(repository.WorkTree, path)
	entry := entries.Find(filepath.ToSlash(name))
	return entry.ID != "" && entry.Matches(path)
}

// addEnviron marks the secrets among variables that are given as NAME=VALUE.
func (s *Set) addEnviron(environ []string) {
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if name == "PWD" || name == "OLDPWD" {
			continue
		}
		s.addFound(variable{name: name, value: value}.secrets(false, nil))
		s.addKeys(value)
	}
}
