package secret

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

func writeFile(t testing.TB, dir, name, content string) {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func searched(dir string) *Finder {
	finder := &Finder{Secrets: &Set{}, Folders: []string{dir}}
	finder.Search()
	return finder
}

func withEnvFile(t *testing.T, content string) *Set {
	dir := t.TempDir()
	writeFile(t, dir, ".env", content)
	return searched(dir).Secrets
}

func TestOrdinaryValuesAreLeftAlone(t *testing.T) {
	for _, line := range []string{
		"NODE_ENV=development", "DB_HOST=localhost", "PORT=3000", "GIT_AUTHOR_NAME=Alexandra Featherstone",
		"SSH_AUTH_SOCK=/tmp/ssh-Xk3vQ9mZ2pLr/agent.4242", "KEYBOARD_LAYOUT=us-international",
		"TOKENIZERS_PARALLELISM=false", "MAX_TOKENS=40960000", "TOKEN_URL=https://example.com/oauth/token",
		"PASSWORD_MIN_LENGTH=12", "JWT_SECRET_FILE=/run/secrets/jwt", "AUTH_PROVIDER=credentials",
		"GOOGLE_APPLICATION_CREDENTIALS=/home/me/service-account.json", "GIT_CONFIG_KEY_0=safe.directory",
		"MODEL=gpt-4o-mini-2024-07-18", "BUCKET=MyProductionBucket2024", "IMAGE=postgres:16.2-alpine3.19",
		"API_URL=http://localhost:3000/api/v1", "DATABASE_URL=postgres://app@db:5432/app_development",
		"DJANGO_SETTINGS_MODULE=myproject.settings.production", "TARGET=x86_64-unknown-linux-gnu",
		"MAIL_FROM=notifications@example.com", "API_KEY=", "API_KEY=${OTHER_KEY}", "USE_TOKEN=true",
		"TZ=America/Argentina/Buenos_Aires", "STARTED=2024-07-18T10:30:00Z", "PASSENGER_APP_ENV=production",
		"SECRET=$(pass show app)", "HANDLER=org.example.RequestHandlerFactory", "REGION=ap-southeast-2",
		"GIT_SHA=3f2a9c1b7e4d5a6f8091b2c3d4e5f60718293a4b", "NODE_SHA256=4aea012537edfad80f98d870a36e6b90",
		"PG=postgres@sha256:4aea012537edfad80f98d870a36e6b90", "DATE_FORMAT=%Y-%m-%dT%H:%M:%S",
		`LOG_FORMAT="%(asctime)s %(levelname)s"`, "SORT_KEY=created_at_desc", "SONAR_PROJECT_KEY=acme_payments",
		"BUILDKITE_STEP_KEY=integration-tests", "CI_COMMIT_AUTHOR=Jo <j0hn5m1th99@example.com>",
		"POSTGRES_DB=inventory_development", "APP_NAME=inventory-service", "MAX_UPLOAD=100000000000000",
		"DATA=data/2024Q1/i18n/en_US.json",
	} {
		checkHide(t, withEnvFile(t, line), line, line)

		inEnvironment := &Set{}
		inEnvironment.addEnviron([]string{line})
		checkHide(t, inEnvironment, line, line)
	}
}

func TestEnvFilesAsPeopleWriteThem(t *testing.T) {
	cases := []struct{ file, output, want string }{
		{"DB_PASSWORD=correct-horse-battery", "(correct-horse-battery)", "([redacted])"},
		{"B=2\rAPI_TOKEN=first-value-1\rC=3\r", "first-value-1", "[redacted]"},
		{"\ufeffAPI_TOKEN=first-value-1\r\nB=2\r\n", "first-value-1\r\n", "[redacted]\r\n"},
		{"\xff\xfeK\x00E\x00Y\x00=\x00a\x00b\x00", "KEY=ab", "KEY=[redacted]"},
		{"  export SECRET = 'with space 1' # note", "with space 1 # note", "[redacted] # note"},
		{"SECRET=bare-value-1 # note", "bare-value-1", "[redacted]"},
		{"SECRET=bare-value-1#tail", "bare-value-1#tail, bare-value-1", "[redacted], [redacted]"},
		{`SECRET="quo\"ted-value"`, `quo\"ted-value quo"ted-value`, "[redacted] [redacted]"},
		{"SECRET=\"line-number-1\nline-number-2\"", "a:line-number-1\na:line-number-2", "a:[redacted]\na:[redacted]"},
		{"A=\"never closed\nSECRET=\"later-value-1\"", "later-value-1", "[redacted]"},
		{"use flake\nif true; then\n export TOKEN=after-code-1\nfi", "after-code-1", "[redacted]"},
		{"# OLD_PASSWORD=commented-1\n# Password: ask the team lead", "commented-1 ask the team lead",
			"[redacted] ask the team lead"},
		{"TOKEN=first-of-2\nTOKEN=second-of-2", "first-of-2 second-of-2", "[redacted] [redacted]"},
		{"TOKEN=${TOKEN:-fallback-1}", "fallback-1", "[redacted]"},
		{"export A=1 B_TOKEN=second-on-line", "second-on-line", "[redacted]"},
		{"PASSWORD=$2b$12$abcdefghijk", "$2b$12$abcdefghijk", "[redacted]"},
		{"STRIPE=sk_test_9fK2mQ7xLp4Rv8Zt", "sk_test_9fK2mQ7xLp4Rv8Zt", "[redacted]"},
		{"TENANT=3f2b8c1e-9d4a-4e7b-a1c6-5b8e2f0d7a93", "3f2b8c1e-9d4a-4e7b-a1c6-5b8e2f0d7a93", "[redacted]"},
		{"HOOK=https://example.com/hooks/x7Kq2Lm9Pz4Tb8Wd", "https://example.com/hooks/x7Kq2Lm9Pz4Tb8Wd",
			"https://example.com/hooks/[redacted]"},
		{"DB=postgres://app:p%40ss-word-1@db/app", "postgres://app:p%40ss-word-1@db/app p@ss-word-1",
			"postgres://app:[redacted]@db/app [redacted]"},
		{"DB=app:my-pass-word-1@tcp(db)/app", "my-pass-word-1", "[redacted]"},
		{"DB=Server=db;Password=inner-value-1;", "Server=db;Password=inner-value-1;", "Server=db;Password=[redacted];"},
		{`DB={"user":"app","password": "inner-value-1"}`, "inner-value-1", "[redacted]"},
		{"dbPass=camel-case-words\nSTRIPE_KEY_LIVE=plain-live-words", "camel-case-words plain-live-words",
			"[redacted] [redacted]"},
		{"passWord=split-by-a-capital", "split-by-a-capital", "[redacted]"},
		{"AWS_ACCESS_KEY_ID=AKIANOTAREALONE", "AKIANOTAREALONE", "[redacted]"},
		{"API_KEY_DB=x7Kq2Lm9Pz4Tb8Wd\nCACHE_KEY=m9Pz4Tb8Wdx7Kq2L", "x7Kq2Lm9Pz4Tb8Wd m9Pz4Tb8Wdx7Kq2L",
			"[redacted] [redacted]"},

		// Neither the name nor the value says what it is.
		{"STRIPE=sk_live_abcdefgh12345678", "sk_live_abcdefgh12345678", "[redacted]"},
		{"UNLOCK=open-sesame-now", "UNLOCK=open-sesame-now open-sesame-now", "UNLOCK=[redacted] open-sesame-now"},

		// A password that could be a word is masked only in its place.
		{"POSTGRES_PASSWORD=postgres", `POSTGRES_PASSWORD=postgres import "postgres" POSTGRES_USER=postgres`,
			`POSTGRES_PASSWORD=[redacted] import "postgres" POSTGRES_USER=postgres`},
		{"DB_PASS='abc'", `.env:1:DB_PASS='abc' {"DB_PASS": "abc"} DB_PASS=abcd abc`,
			`.env:1:DB_PASS='[redacted]' {"DB_PASS": "[redacted]"} DB_PASS=abcd abc`},
		{"URL=postgres://postgres:postgres@db/postgres", "postgres://postgres:postgres@db/postgres",
			"postgres://postgres:[redacted]@db/postgres"},
		{"DB_NAME=inventory_service\nDB_PASSWORD=inventory_service", "DB_PASSWORD=inventory_service inventory_service",
			"DB_PASSWORD=[redacted] inventory_service"},
	}
	for _, c := range cases {
		checkHide(t, withEnvFile(t, c.file), c.output, c.want)
	}
}

func TestAValueFromTheExampleIsMaskedOnlyInItsPlace(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir, ".env.example", "SECRET_KEY=change-me-in-production\nTOKEN=example-token-1")
	writeFile(t, dir, ".env", "SECRET_KEY=change-me-in-production")
	const code = `getenv("SECRET_KEY", "change-me-in-production") TOKEN=example-token-1`
	checkHide(t, searched(dir).Secrets, code, code)
}

func TestTestsMayRepeatTheValuesOfACommittedTestFile(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{".env", "app/.env.test", "app/.env.ci"} {
		writeFile(t, dir, name, "JWT_SECRET=value-of-"+name)
	}
	for _, args := range [][]string{{"init"}, {"add", "--force", "."}} {
		git := exec.CommandContext(t.Context(), "git", args...)
		git.Dir = dir
		if output, err := git.CombinedOutput(); err != nil {
			t.Fatalf("git %v: %v: %s", args, err, output)
		}
	}
	writeFile(t, dir, "app/.env.ci", "JWT_SECRET=changed-since-then")
	writeFile(t, dir, ".env.testing", "JWT_SECRET=never-added-to-git")

	checkHide(t, searched(dir).Secrets,
		"value-of-app/.env.test JWT_SECRET=value-of-app/.env.test value-of-.env changed-since-then never-added-to-git",
		"value-of-app/.env.test JWT_SECRET=[redacted] [redacted] [redacted] [redacted]")
}

func TestCodeThatFramesAKeyIsLeftAlone(t *testing.T) {
	for _, code := range []string{
		"lines = [\"-----BEGIN PRIVATE KEY-----\",\n  body,\n  \"-----END PRIVATE KEY-----\"]",
		"head = \"-----BEGIN PRIVATE KEY-----\"\n# " + strings.Repeat("=", 60) + "\nkey = decodePkcs8Base64Key(head)",
	} {
		checkHide(t, &Set{}, code, code)
	}
}

func TestGeneratedValuesLookRandom(t *testing.T) {
	source := mathrand.NewChaCha8([32]byte{})
	for name, encode := range map[string]func([]byte) string{
		"hex":       hex.EncodeToString,
		"base64":    base64.StdEncoding.EncodeToString,
		"base64url": base64.RawURLEncoding.EncodeToString,
	} {
		missed := 0
		for range 1000 {
			data := make([]byte, 18)
			_, _ = source.Read(data)
			if len(randomParts(encode(data))) == 0 {
				missed++
			}
		}
		if missed > 10 {
			t.Errorf("%d of 1000 values in %s were not seen to be random", missed, name)
		}
	}
}

func TestVariablesAreMaskedAndKept(t *testing.T) {
	t.Setenv("GITHUB_TOKEN", "token-of-the-test")
	t.Setenv("PIP_INDEX_URL", "https://me:index-pass-1@example.com/simple")
	t.Setenv("BUILD_REVISION", "9fceb02d0ae598e95dc970b74767f19372d61af8")
	finder := &Finder{Secrets: &Set{}, Environ: []string{"AWS_SECRET_ACCESS_KEY=/k3Jx9Qm2/Lp7Zr4Tb8Wd1Vc6Yh0Nf5Gs"}}
	finder.Search()

	checkHide(t, finder.Secrets,
		"token-of-the-test index-pass-1 /k3Jx9Qm2/Lp7Zr4Tb8Wd1Vc6Yh0Nf5Gs 9fceb02d0ae598e95dc970b74767f19372d61af8",
		"[redacted] [redacted] [redacted] 9fceb02d0ae598e95dc970b74767f19372d61af8")
	if kept := finder.Secrets.Environ(); len(kept) != len(os.Environ()) {
		t.Errorf("commands keep %d of %d variables", len(kept), len(os.Environ()))
	}
}

func TestWhereFilesAreFound(t *testing.T) {
	repository := t.TempDir()
	writeFile(t, repository, ".git/HEAD", "")
	writeFile(t, repository, "app/env/pyvenv.cfg", "")
	files := map[string]bool{
		".env": true, "app/.env.local": true, "app/a/b/c/prod.env": true, "app/.envrc": true,
		"app/.env.example": false, "app/sample.env": false, "app/.env.js": false, "app/notes.txt": false,
		"app/node_modules/x/.env": false, "app/env/lib/.env": false, "sibling/.env": false,
	}
	for name := range files {
		writeFile(t, repository, name, "TOKEN=value-in:"+name+";1")
	}
	finder := searched(filepath.Join(repository, "app"))
	for name, want := range files {
		if got := finder.Secrets.Hide("value-in:"+name+";1") == Mask; got != want {
			t.Errorf("the value in %s is masked: %t, want %t", name, got, want)
		}
	}

	// Those that the search leaves out are read when they come up.
	finder.ReadNamedIn(repository, "source 'sibling/.env' && cat app/.env.example")
	finder.ReadQuotedIn(repository, "app/node_modules/x/.env:1:TOKEN=...")
	checkHide(t, finder.Secrets, "value-in:sibling/.env;1 value-in:app/node_modules/x/.env;1", Mask+" "+Mask)
	checkHide(t, finder.Secrets, "value-in:app/.env.example;1", "value-in:app/.env.example;1")
}

func TestRefresh(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir, "old/.env", "TOKEN=the-value-1")
	finder := searched(dir)

	writeFile(t, dir, "old/.env", "TOKEN=the-value-2")
	writeFile(t, dir, "old/new/deep/.env", "TOKEN=the-value-3")
	finder.Refresh()
	checkHide(t, finder.Secrets, "the-value-1 the-value-2 the-value-3", "[redacted] [redacted] [redacted]")
}

func TestAgentsShareOneSearch(t *testing.T) {
	dir := t.TempDir()
	secrets := &Set{}
	var agents sync.WaitGroup
	for i := range 20 {
		agents.Go(func() {
			value := fmt.Sprintf("value-of-agent-%02d", i)
			finder := &Finder{Secrets: secrets, Folders: []string{dir}}
			finder.Search()
			writeFile(t, dir, value+"/.env", "TOKEN="+value)
			finder.Refresh()
			checkHide(t, secrets, value, Mask)
		})
	}
	agents.Wait()
}

// manyFolders makes folders that have not changed lately.
func manyFolders(t testing.TB, count int) string {
	dir := t.TempDir()
	long := time.Now().Add(-time.Hour)
	for i := range count {
		writeFile(t, dir, strconv.Itoa(i)+"/file", "")
		_ = os.Chtimes(filepath.Join(dir, strconv.Itoa(i)), long, long)
	}
	_ = os.Chtimes(dir, long, long)
	return dir
}

func TestALargeWorkspaceIsCheckedInTurns(t *testing.T) {
	dir := manyFolders(t, 3*topFolders-1)
	finder := searched(dir)
	known := finder.Secrets.trees[dir]
	finder.Refresh()
	if listed := maxEntries - known.entriesLeft; listed != 0 {
		t.Errorf("%d names were listed again, though nothing has changed", listed)
	}

	writeFile(t, known.folders[len(known.folders)-1].path, ".env", "TOKEN=the-last-one-1")
	finder.Refresh()
	finder.Refresh()
	checkHide(t, finder.Secrets, "the-last-one-1", Mask)
}

func BenchmarkRefresh(b *testing.B) {
	finder := searched(manyFolders(b, 5000))
	for b.Loop() {
		finder.Refresh()
	}
}

func privateKeys(t *testing.T) []string {
	_, short, _ := ed25519.GenerateKey(nil)
	long, _ := rsa.GenerateKey(rand.Reader, 2048)
	var keys []string
	for _, key := range []any{short, long} {
		data, err := x509.MarshalPKCS8PrivateKey(key)
		if err != nil {
			t.Fatal(err)
		}
		keys = append(keys, string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: data})))
	}
	encrypted := &pem.Block{
		Type:    "RSA PRIVATE KEY",
		Headers: map[string]string{"Proc-Type": "4,ENCRYPTED"},
		Bytes:   x509.MarshalPKCS1PrivateKey(long)[:48*5+3],
	}
	return append(keys, string(pem.EncodeToMemory(encrypted)))
}

func TestPrivateKeysInAnyOutput(t *testing.T) {
	forms := map[string]func(string) string{
		"as it is":  func(key string) string { return key },
		"with CRLF": func(key string) string { return strings.ReplaceAll(key, "\n", "\r\n") },
		"in JSON":   strconv.Quote,
		"in a diff": func(key string) string { return "+" + strings.ReplaceAll(key, "\n", "\n+") },
		"by grep":   func(key string) string { return "a/b.txt:1:" + strings.ReplaceAll(key, "\n", "\na/b.txt:1:") },
		"by echo":   func(key string) string { return strings.Join(strings.Fields(key), " ") },
		"cut short": func(key string) string { return key[:strings.LastIndex(key[:len(key)-45], "\n")] },
	}
	for _, key := range privateKeys(t) {
		for name, form := range forms {
			output := form(key) + "\nthe next line"
			hidden := (&Set{}).Hide(output)
			for line := range strings.SplitSeq(key, "\n") {
				if line != "" && !strings.ContainsAny(line, "-:") && strings.Contains(hidden, line) {
					t.Errorf("%s: %q is left in %s", name, line, hidden)
				}
			}
			hasSameLines := strings.Count(hidden, "\n") == strings.Count(output, "\n")
			if !hasSameLines || !strings.HasSuffix(hidden, "the next line") {
				t.Errorf("%s: more than the key has gone: %s", name, hidden)
			}
		}
	}
}

func TestCodeAboutKeysIsLeftAlone(t *testing.T) {
	for _, code := range []string{
		"const begin = \"-----BEGIN PRIVATE KEY-----\"\nconst end = \"-----END PRIVATE KEY-----\"\n",
		"-----BEGIN PRIVATE KEY-----\n${body}\n-----END PRIVATE KEY-----",
		"if pem.startswith('-----BEGIN RSA PRIVATE KEY-----'):\n    return load_traditional_key\nfooter = '-----END '",
		`"-----BEGIN PRIVATE KEY-----\n" + body + "\n-----END PRIVATE KEY-----"`,
		"-----BEGIN CERTIFICATE-----\n" + strings.Repeat("MIIB9x", 10) + "\n-----END CERTIFICATE-----",
	} {
		checkHide(t, &Set{}, code, code)
	}
}

func TestLinesOfKeyFiles(t *testing.T) {
	key := privateKeys(t)[1]
	line := strings.Split(key, "\n")[5]
	for _, name := range []string{"tls/server.key", "deploy"} {
		dir := t.TempDir()
		writeFile(t, dir, name, key)
		finder := searched(dir)

		output := fmt.Sprintf("./%s:6:%s\n", name, line)
		if name == "deploy" {
			finder.ReadQuotedIn(dir, output)
		}
		checkHide(t, finder.Secrets, output, fmt.Sprintf("./%s:6:%s\n", name, Mask))
	}
}

func FuzzEnvFile(f *testing.F) {
	f.Add("A_TOKEN=\"a\\\"b\nc\" # d\nURL=x://u:p@h", "A_TOKEN=c -----BEGIN PRIVATE KEY-----\nab\n-----END ")
	f.Fuzz(func(t *testing.T, file, output string) {
		set := &Set{}
		set.addEnvFile(file, "")
		set.addKeys(file)
		if hidden := set.Hide(output); strings.Count(hidden, "\n") != strings.Count(output, "\n") {
			t.Errorf("masking has changed the lines of %q to %q", output, hidden)
		}
	})
}
