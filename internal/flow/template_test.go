package flow

import (
	"strings"
	"testing"
	"text/template"
)

const sample = `{"s": "a b", "n": 2, "zero": 0, "yes": true, "none": [], "list": ["x", "y"], "o": {"k": "v", "in": {"deep": 1}}}`

var templates = []string{
	``, `plain {{/* comment */}} {{- .s -}} text`, `{{.o.in.deep}} {{$.n}} {{(index .o "in").deep}} {{index .list 1}}`,
	`{{if .zero}}a{{else if not .none}}b{{else}}c{{end}}`, `{{with .o.in}}{{.deep}}{{$.s}}{{end}}{{with .none}}a{{else}}{{.n}}{{end}}`,
	`{{range .list}}<{{.}}>{{end}}{{range $i, $v := .list}}{{$i}}{{$v}}{{end}}{{range $v := .list}}{{$v}}{{end}}{{range .none}}a{{else}}b{{end}}`,
	`{{range $k, $v := .o}}{{$k}}{{end}}`, `{{$a := 1}}{{range .list}}{{$a = .}}{{$a := 5}}{{end}}{{$a}}`,
	`{{and .zero .absent}} {{or .zero .s .absent}} {{and .n .yes}} {{.zero | or .zero}}`, `{{.list | len | printf "%s:%03d" .s}}`,
	`{{eq .n 1 2}} {{ne .s "a"}} {{lt .n 2}} {{le .n 2}} {{gt .n 1}} {{ge 1 .n}}`,
	`{{.absent}}`, `{{.s.x}}`, `{{index .list 2}}`, `{{len .n}}`, `{{not}}`, `{{not 1 2}}`, `{{.s 1}}`, `{{range .s}}{{end}}`, `{{nosuch}}`, `{{if}}`,
}

func filled(source string) (string, error) {
	p, err := parsePattern(source)
	if err != nil {
		return "", err
	}
	return p.text(decode([]byte(sample)).(values))
}

func TestTemplatesMeanWhatTheyDoInGo(t *testing.T) {
	for _, source := range templates {
		var want strings.Builder
		oracle, fault := template.New("").Option("missingkey=error").Parse(source)
		if fault == nil {
			fault = oracle.Execute(&want, decode([]byte(sample)))
		}
		if got, err := filled(source); (err == nil) != (fault == nil) || err == nil && got != want.String() {
			t.Errorf("%s\ngot %q, %v\nwant %q, %v", source, got, err, want.String(), fault)
		}
	}
}

func TestTemplatesEnd(t *testing.T) {
	for source, want := range map[string]string{
		strings.Repeat("{{range $.list}}", 40) + strings.Repeat("{{end}}", 40): "goes round",
		`{{$a := .s}}` + strings.Repeat(`{{$a = printf "%s%s" $a $a}}`, 40):    "over the limit",
	} {
		if _, err := filled(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// A template is either refused or filled in, and text outside its actions stays as it is.
func FuzzTemplate(f *testing.F) {
	for _, source := range templates {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if got, err := filled(source); !strings.Contains(source, "{{") && (got != source || err != nil) {
			t.Errorf("%q became %q, %v", source, got, err)
		}
	})
}
