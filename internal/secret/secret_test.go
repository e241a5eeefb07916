package secret

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
)

func setOf(values ...string) *Set {
	set := &Set{}
	for _, value := range values {
		set.Add(value)
	}
	return set
}

func checkHide(t *testing.T, set *Set, content, want string) {
	t.Helper()
	if got := set.Hide(content); got != want {
		t.Errorf("Hide(%q) = %q, want %q", content, got, want)
	}
}

func TestHide(t *testing.T) {
	cases := []struct {
		name    string
		secrets []string
		content string
		want    string
	}{
		{
			name:    "an empty set changes nothing",
			content: "sk-12345678",
			want:    "sk-12345678",
		},
		{
			name:    "every occurrence of every secret goes, even inside a word",
			secrets: []string{"first-secret", "second-secret"},
			content: "first-secret, xsecond-secretx\nfirst-secret",
			want:    "[redacted], x[redacted]x\n[redacted]",
		},
		{
			name:    "eight bytes are a secret and seven are not",
			secrets: []string{"abcdefgh", "1234567"},
			content: "abcdefgh 1234567",
			want:    "[redacted] 1234567",
		},
		{
			name:    "blank values are not secrets",
			secrets: []string{"", "          "},
			content: "a          b",
			want:    "a          b",
		},
		{
			name:    "white space around a value neither belongs to it nor makes it long enough",
			secrets: []string{" padded-secret\n", "  none    "},
			content: "(padded-secret)  none    ",
			want:    "([redacted])  none    ",
		},
		{
			name:    "a secret goes whole when a part of it was added first",
			secrets: []string{"password", "user:password@host"},
			content: "user:password@host and password",
			want:    "[redacted] and [redacted]",
		},
		{
			name:    "a secret goes whole when a part of it was added later",
			secrets: []string{"user:password@host", "password"},
			content: "user:password@host and password",
			want:    "[redacted] and [redacted]",
		},
		{
			name:    "a secret is matched exactly, not as a pattern or in another case",
			secrets: []string{"a.c+[def]*"},
			content: "a.c+[def]* abccd A.C+[DEF]*",
			want:    "[redacted] abccd A.C+[DEF]*",
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			checkHide(t, setOf(c.secrets...), c.content, c.want)
		})
	}
}

func TestHideJSON(t *testing.T) {
	set := setOf("top-secret", `quo"te\slash`, "12345678")

	for document, want := range map[string]string{
		`{"a": ["x top-secret"]}`:       `{"a": ["x [redacted]"]}`,
		`{"top-secret": true}`:          `{"[redacted]": true}`,
		`"\u0074op-secret"`:             `"[redacted]"`,
		`"quo\"te\\slash"`:              `"[redacted]"`,
		`[12345678, "12345678"]`:        `[12345678, "[redacted]"]`,
		`{"z": 1.50, "a": "caf\u00e9"}`: `{"z": 1.50, "a": "caf\u00e9"}`,
	} {
		if got := set.HideJSON([]byte(document)); string(got) != want {
			t.Errorf("HideJSON(%s) = %s, want %s", document, got, want)
		}
	}
}

func TestAddVariablesTakesTheirPresentValues(t *testing.T) {
	t.Setenv("SECRET_TEST_LONG", "the-first-value")
	t.Setenv("SECRET_TEST_SHORT", "ollama")
	set := &Set{}
	set.AddVariables("SECRET_TEST_LONG", "SECRET_TEST_SHORT", "SECRET_TEST_UNSET")
	t.Setenv("SECRET_TEST_LONG", "a-later-value")

	checkHide(t, set, "the-first-value ollama a-later-value", "[redacted] ollama a-later-value")
	checkHide(t, set, "SECRET_TEST_LONG", "SECRET_TEST_LONG")
}

func TestEnviron(t *testing.T) {
	t.Setenv("SECRET_TEST_NAMED", "named=with=equals")
	t.Setenv("SECRET_TEST_COPY", "named=with=equals")
	t.Setenv("SECRET_TEST_SHORT", "none")
	t.Setenv("SECRET_TEST_ADDED", "added-by-value")
	t.Setenv("SECRET_TEST_SHORT_COPY", "none")
	t.Setenv("SECRET_TEST_PLAIN", "an-ordinary-value")

	set := setOf("added-by-value")
	set.AddVariables("SECRET_TEST_NAMED")
	set.AddVariables("SECRET_TEST_SHORT", "SECRET_TEST_LATE")
	t.Setenv("SECRET_TEST_LATE", "set-afterwards")

	kept := set.Environ()
	removed := slices.DeleteFunc(os.Environ(), func(entry string) bool { return slices.Contains(kept, entry) })
	slices.Sort(removed)

	want := []string{
		"SECRET_TEST_ADDED=added-by-value",
		"SECRET_TEST_COPY=named=with=equals",
		"SECRET_TEST_LATE=set-afterwards",
		"SECRET_TEST_NAMED=named=with=equals",
		"SECRET_TEST_SHORT=none",
	}
	if !slices.Equal(removed, want) {
		t.Errorf("removed %q, want %q", removed, want)
	}
}

func TestAddHeader(t *testing.T) {
	cases := []struct {
		name  string
		value string
		want  string
	}{
		{name: "Authorization", value: "Bearer abcdefgh", want: "Bearer [redacted]"},
		{name: "x-api-key", value: "abcdefgh", want: "[redacted]"},
		{name: "Authorization", value: "Negotiate short", want: "Negotiate short"},
		{name: "Authorization", value: " ", want: " "},
		{name: "X-Request-Id", value: "abcdefgh", want: "abcdefgh"},
	}
	for _, c := range cases {
		set := &Set{}
		set.AddHeader(c.name, c.value)
		checkHide(t, set, c.value, c.want)
	}
}

func TestAddPrivateHeaders(t *testing.T) {
	set := &Set{}
	set.AddPrivateHeaders(map[string]string{
		"Authorization": "Bearer the-token",
		"X-Tenant":      "tenant number-42",
		"ACCEPT":        "text/event-stream",
		"Content-Type":  "application/json",
		"user-agent":    "some-client/1.0",
	})

	checkHide(t, set, "Bearer the-token", "[redacted]")
	checkHide(t, set, "token=the-token", "token=[redacted]")
	checkHide(t, set, "tenant number-42", "[redacted]")
	checkHide(t, set, "number-42", "number-42")

	const content = "text/event-stream application/json some-client/1.0"
	checkHide(t, set, content, content)
}

func TestSuggested(t *testing.T) {
	for name, want := range map[string]bool{
		"Authorization":      true,
		"X-Api-Key":          true,
		"GITHUB_TOKEN":       true,
		"client_secret":      true,
		"PGPASSWORD":         true,
		"GOOGLE_CREDENTIALS": true,
		"Cookie":             true,
		"SENTRY_DSN":         true,
		"Content-Type":       false,
		"PATH":               false,
		"":                   false,
	} {
		if got := IsCredentialName(name); got != want {
			t.Errorf("IsCredentialName(%q) = %t, want %t", name, got, want)
		}
	}
}

func TestNoSecretIsLostToConcurrentUse(t *testing.T) {
	const count = 50
	value := func(i int) string { return fmt.Sprintf("secret-number-%02d", i) }
	set := &Set{}

	var group sync.WaitGroup
	for i := range count {
		group.Go(func() {
			set.Add(value(i))
			set.AddVariables(fmt.Sprintf("SECRET_TEST_%d", i))
			set.Environ()
			checkHide(t, set, value(i), Mask)
		})
	}
	group.Wait()

	for i := range count {
		checkHide(t, set, value(i), Mask)
	}
}
