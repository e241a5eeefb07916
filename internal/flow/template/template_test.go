package template

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	gotemplate "text/template"
)

const sampleJSON = `{
	"s": "a b",
	"n": 2,
	"zero": 0,
	"yes": true,
	"none": [],
	"list": ["x", "y"],
	"o": {"k": "v", "in": {"deep": 1}}
}`

var validTemplates = []string{
	``,
	`plain {{/* comment */}} {{- .s -}} text`,
	`{{.o.in.deep}} {{$.n}} {{(index .o "in").deep}} {{index .list 1}}`,
	`{{if .zero}}a{{else if not .none}}b{{else}}c{{end}}`,
	`{{with .o.in}}{{.deep}}{{$.s}}{{end}}{{with .none}}a{{else}}{{.n}}{{end}}`,
	`{{range .list}}<{{.}}>{{end}}{{range $i, $v := .list}}{{$i}}{{$v}}{{end}}`,
	`{{range $v := .list}}{{$v}}{{end}}{{range .none}}a{{else}}b{{end}}`,
	`{{range $k, $v := .o}}{{$k}}{{end}}`,
	`{{$a := 1}}{{range .list}}{{$a = .}}{{$a := 5}}{{end}}{{$a}}`,
	`{{and .zero .absent}} {{or .zero .s .absent}} {{and .n .yes}} {{.zero | or .zero}}`,
	`{{.list | len | printf "%s:%03d" .s}}`,
	`{{eq .n 1 2}} {{ne .s "a"}} {{lt .n 2}} {{le .n 2}} {{gt .n 1}} {{ge 1 .n}}`,
}

var invalidTemplates = []string{
	`{{.absent}}`,
	`{{.s.x}}`,
	`{{index .list 2}}`,
	`{{len .n}}`,
	`{{not}}`,
	`{{not 1 2}}`,
	`{{.s 1}}`,
	`{{range .s}}{{end}}`,
	`{{nosuch}}`,
	`{{if}}`,
}

func fill(source, dataJSON string) (string, error) {
	parsed, err := Parse(source)
	if err != nil {
		return "", err
	}
	return parsed.Text(Decode([]byte(dataJSON)).(Values))
}

func fillWithGo(source, dataJSON string) (string, error) {
	parsed, err := gotemplate.New("").Option("missingkey=error").Parse(source)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = parsed.Execute(&out, Decode([]byte(dataJSON)))
	return out.String(), err
}

func TestTemplatesMeanWhatTheyDoInGo(t *testing.T) {
	for _, source := range validTemplates {
		want, err := fillWithGo(source, sampleJSON)
		if err != nil {
			t.Fatalf("Go refuses %s: %v", source, err)
		}
		got, err := fill(source, sampleJSON)
		if err != nil || got != want {
			t.Errorf("%s gives %q, %v; want %q", source, got, err, want)
		}
	}
}

func TestTemplatesFailWhereTheyDoInGo(t *testing.T) {
	for _, source := range invalidTemplates {
		if _, err := fillWithGo(source, sampleJSON); err == nil {
			t.Fatalf("Go accepts %s", source)
		}
		if got, err := fill(source, sampleJSON); err == nil {
			t.Errorf("%s gives %q, want an error", source, got)
		}
	}
}

func TestTemplatesEnd(t *testing.T) {
	nestedRanges := strings.Repeat("{{range $.list}}", 40) + strings.Repeat("{{end}}", 40)
	doublingString := `{{$a := .s}}` + strings.Repeat(`{{$a = printf "%s%s" $a $a}}`, 40)
	for source, want := range map[string]string{
		nestedRanges:   "loops ran more than",
		doublingString: "over the limit",
	} {
		_, err := fill(source, sampleJSON)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestReferencesAreWhatIsReadFromTheData(t *testing.T) {
	parsed, err := Parse(`{{.steps.a-b.text}} {{range .list}}{{.inner}}{{$.outer}}{{else}}{{index . "a b"}}{{end}}`)
	if err != nil {
		t.Fatal(err)
	}
	want := []Reference{{"steps", "a_b", "text"}, {"list"}, {"outer"}, {"a b"}}
	if got := parsed.References(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestConditions(t *testing.T) {
	for source, want := range map[string]bool{
		`.s`:        true,
		`.list`:     true,
		`gt .n 1`:   true,
		`.zero`:     false,
		`.none`:     false,
		`" No "`:    false,
		`{{"0.0"}}`: false,
	} {
		parsed, err := ParseExpression(source)
		if err != nil {
			t.Fatal(err)
		}
		got, err := parsed.IsTrue(Decode([]byte(sampleJSON)).(Values))
		if err != nil || got != want {
			t.Errorf("%s gives %v, %v; want %v", source, got, err, want)
		}
	}
}

func TestValuesStayOutOfACommand(t *testing.T) {
	parsed, err := Parse(`echo {{.word}}`)
	if err != nil {
		t.Fatal(err)
	}
	line, env, err := parsed.Command(Values{"word": "$(date)"})
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(line, "date") || len(env) != 1 || !strings.HasSuffix(env[0], "=$(date)") {
		t.Errorf("got the line %q with the variables %q", line, env)
	}

	if err := CheckCommand(`eval {{.word}}`); err == nil {
		t.Error("a value may be given to eval")
	}
}

// A template is either refused or filled in, and one with no action stays as it is.
func FuzzTemplate(f *testing.F) {
	for _, source := range slices.Concat(validTemplates, invalidTemplates) {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		got, err := fill(source, sampleJSON)
		if strings.Contains(source, "{{") {
			return
		}
		if err != nil || got != source {
			t.Errorf("%q became %q, %v", source, got, err)
		}
	})
}
