package foreign

import (
	"strings"
	"testing"
)

func FuzzMarkdown(f *testing.F) {
	const seed = "---\nname: a\ndescription: b: c\narguments: [x]\n---\n" +
		"$x $1 $ARGUMENTS[0] !`echo $0` @a.md `@b` <!-- c -->\n" +
		"```\n@d\n```"
	f.Add(seed, `one "two 2"`)

	f.Fuzz(func(t *testing.T, content, arguments string) {
		for _, name := range imports(content) {
			if !strings.Contains(content, name) {
				t.Errorf("it imports %q", name)
			}
		}
		if len(withoutComments(content)) > len(content)+1 {
			t.Error("it grew without its comments")
		}

		header, body, err := splitFrontMatter(content)
		if err != nil {
			return
		}
		if !strings.HasSuffix(content, body) {
			t.Errorf("the body became %q", body)
		}

		// Expanding must not panic. It may refuse a command.
		skill := &Skill{Body: body, Arguments: header.list("arguments")}
		_, _ = skill.Expand(Use{
			Arguments: arguments,
			Run:       func(line string) (string, error) { return line, nil },
		})
	})
}
