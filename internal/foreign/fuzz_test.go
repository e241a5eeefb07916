package foreign

import (
	"strings"
	"testing"
)

func FuzzMarkdown(f *testing.F) {
	f.Add("---\nname: a\ndescription: b: c\narguments: [x]\n---\n$x $1 $ARGUMENTS[0] !`echo $0` @a.md `@b` <!-- c -->\n```\n@d\n```", `one "two 2"`)
	f.Fuzz(func(t *testing.T, content, arguments string) {
		for _, name := range imports(content) {
			if !strings.Contains(content, name) {
				t.Errorf("it imports %q", name)
			}
		}
		if len(withoutComments(content)) > len(content)+1 {
			t.Error("it grew without its comments")
		}
		h, body, err := splitHeader(content)
		if err != nil {
			return
		} else if !strings.HasSuffix(content, body) {
			t.Errorf("the body became %q", body)
		}
		skill := &Skill{Body: body, Arguments: h.list("arguments")}
		_, _ = skill.Expand(Use{Arguments: arguments, Run: func(line string) (string, error) { return line, nil }}) // a command may be refused
	})
}
