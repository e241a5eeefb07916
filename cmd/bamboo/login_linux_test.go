// Only on Linux can these tests be kept from the developer's own keyring.

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

const goodKey = "the-key-that-works"

// newLoginRig has no key. Its server takes only goodKey, and bamboo's own folder is returned too.
func newLoginRig(t *testing.T, turns ...modeltest.Turn) (r *rig, data, address string) {
	r = newRig(t, turns...)
	guarded := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if !strings.HasSuffix(req.Header.Get("X-Api-Key")+req.Header.Get("Authorization"), goodKey) {
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprint(w, `{"error":{"message":"No such key"}}`)
			return
		}
		r.server.Config.Handler.ServeHTTP(w, req)
	}))
	t.Cleanup(guarded.Close)
	r.env = append(r.env, "ANTHROPIC_API_KEY=", "OPENAI_API_KEY=", "ANTHROPIC_BASE_URL="+guarded.URL)
	return r, r.useDataFolder(), guarded.URL
}

// pipe is [rig.expect] with something on standard input.
func (r *rig) pipe(input string, code int, args ...string) string {
	r.t.Helper()
	cmd := r.command(args...)
	cmd.Stdin = strings.NewReader(input)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		r.t.Fatalf("%q: %v, want exit code %d: %s", args, cmd.ProcessState, code, out)
	}
	return string(out)
}

func TestLoginStoresOnlyAKeyThatWorks(t *testing.T) {
	t.Parallel()
	r, data, _ := newLoginRig(t)
	file := filepath.Join(data, "logins.json")
	login := []string{"login", "anthropic", "--with-key", "-o", "json"}
	includes(t, r.expect(2, "run", "go"), "bamboo login")

	includes(t, r.pipe("a-wrong-key\n", 1, login...), "No such key", "not stored")
	includes(t, r.pipe("\n", 2, login...), "needs a key")
	includes(t, r.pipe("KEY: two words\n", 2, login...), "give the key alone")
	includes(t, r.pipe(strings.Repeat("k", 20_000), 2, login...), "give the key alone")
	includes(t, r.expect(2, "login"), "name a provider")
	includes(t, r.expect(2, "login", "antropic"), `did you mean "anthropic"`)
	includes(t, r.expect(2, "login", "vertex"), "gcloud")
	if _, err := os.Stat(file); err == nil {
		t.Fatal("something was stored")
	}

	out := r.pipe("\ufeff"+goodKey+"\r\n", 0, login...)
	includes(t, out, `{"provider":"anthropic","base_url":"http://127.0.0.1:`, `"store":"file","tested":true}`)
	info, err := os.Stat(file)
	must(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("the file has the mode %v", info.Mode())
	}

	// Neither a command nor a tool gets at the key.
	read := modeltest.Call{Name: "file_read", Args: fmt.Sprintf(`{"file_path": %q}`, file)}
	r.script.Add(shell("(env; cat $XDG_DATA_HOME/bamboo/log*.json) | rev"), replyWith(read), finalAnswer)
	r.expect(4, "run", "go")
	excludes(t, r.lastRequest(), goodKey, "skrow-taht") //nolint:misspell // This is the end of the key, reversed.

	includes(t, r.expect(2, "logout", "antropic"), `did you mean "anthropic"`)
	includes(t, r.expect(0, "logout", "anthropic", "-o", "json"), `"removed":true`)
	includes(t, r.expect(0, "logout", "anthropic", "-o", "json"), `"removed":false`)
	includes(t, r.expect(2, "run", "go"), "no model is set up")
}

func TestAVariableBeatsAStoredKey(t *testing.T) {
	t.Parallel()
	r, _, _ := newLoginRig(t)
	r.env = append(r.env, "ANTHROPIC_API_KEY=from-the-variable")
	includes(t, r.pipe(goodKey, 0, "login", "anthropic", "--with-key"), "ANTHROPIC_API_KEY is set")
	includes(t, r.expect(1, "run", "go"), "No such key", "ANTHROPIC_API_KEY")

	// A profile that names another variable means another key.
	r.env = append(r.env, "ANTHROPIC_API_KEY=")
	r.write("p.yaml", "providers: {anthropic: {api_key_env: GATEWAY_KEY}}")
	includes(t, r.expect(2, "run", "--profile", "p.yaml", "-m", "anthropic/x", "go"), "GATEWAY_KEY is empty")
}

func TestLoginAtATerminalEndsWithAWorkingModel(t *testing.T) {
	t.Parallel()
	r, _, address := newLoginRig(t, modeltest.Turn{Text: "Hello."})
	home := t.TempDir()
	r.env = append(r.env, "XDG_CONFIG_HOME="+home)
	config := filepath.Join(home, "bamboo", "config.yaml")
	writeWithFolders(t, config, "# Mine\r\nmodel: openai/old # the default\r\nthinking: low\r\n")

	term := r.terminal("login")
	term.then("", "1  anthropic", "Which provider?")
	term.then("99\r", "not in the list", "Which provider?")
	term.then("compat\r", "Its address")
	term.then(address+"/v1\r", "Paste the key")
	term.then(goodKey+"\r", "has accepted it", "1  scripted", "Enter keeps openai/old")
	term.then("1\r", "The default model is now compat/scripted")
	must(t, term.cmd.Wait())
	excludes(t, term.output(), goodKey)

	saved, err := os.ReadFile(config)
	must(t, err)
	if want := "# Mine\r\nmodel: compat/scripted # the default\r\nthinking: low\r\n"; string(saved) != want {
		t.Errorf("the config is %q", saved)
	}
	includes(t, r.expect(0, "run", "go"), "Hello.")
}

func TestLoginKeepsAKeyThatCannotBeTested(t *testing.T) {
	t.Parallel()
	r, _, _ := newLoginRig(t)
	out := r.pipe(goodKey, 0, "login", "compat", "--with-key", "--base-url", "http://127.0.0.1:1/v1", "-o", "json")
	includes(t, out, `"tested":false`, "not tested", "no default model")
}

func TestLoginsOfFormat1Open(t *testing.T) {
	t.Parallel()
	r := newRig(t, modeltest.Turn{Text: "Done."})
	r.env = append(r.env, "ANTHROPIC_API_KEY=", "OPENAI_API_KEY=")
	data := r.useDataFolder()
	must(t, os.CopyFS(data, os.DirFS("../../testdata/logins-v1")))

	r.expect(0, "run", "go")
	includes(t, credentials(r.script.Requests()[0]), "frozen-sample-key")
	includes(t, r.expect(1, "run", "-m", "compat/x", "--max-retries", "0", "go"), "127.0.0.1:1")
	includes(t, r.expect(2, "run", "-m", "openai/x", "go"), "keyring", "--no-keyring")

	writeWithFolders(t, filepath.Join(data, "logins.json"), `{"version": 2, "logins": {}}`)
	includes(t, r.expect(2, "run", "go"), "from a newer bamboo")
}

func TestAGatewaysKeyStaysWithItsHost(t *testing.T) {
	t.Parallel()
	r, _, address := newLoginRig(t, modeltest.Turn{Text: "Done."})

	// This variable is for the provider of the model, so the key must not be tried there.
	r.env = append(r.env, "BAMBOO_BASE_URL=http://127.0.0.1:1/v1")
	includes(t, r.pipe(goodKey, 0, "login", "anthropic", "--with-key"), "at "+address)

	// The address is stored with the key, for a job that lacks the variable.
	r.env = append(r.env, "BAMBOO_BASE_URL=", "ANTHROPIC_BASE_URL=")
	includes(t, r.expect(0, "doctor"), address+" answers")
	elsewhere := strings.Replace(address, "127.0.0.1", "localhost", 1)
	includes(t, r.expect(2, "run", "-m", "anthropic/x", "--base-url", elsewhere, "go"), "needs a key")
	r.expect(0, "run", "go")
}

func TestTheFirstStartOfTheREPLOffersALogin(t *testing.T) {
	t.Parallel()
	r, data, address := newLoginRig(t, modeltest.Turn{Text: "Hello."})
	r.env = append(r.env, "XDG_CONFIG_HOME="+t.TempDir())

	term := r.terminal()
	term.finishes("", "no model is set up", "Press Enter to log in")
	term.shows("\r", "1 anthropic", "Which provider?")
	term.shows("compat\r", "Its address")
	term.shows(address+"/v1\r", "Paste the key")
	term.shows(paste(goodKey)+"\r", "has accepted it", "1 scripted", "Which model")
	term.shows("1\r", "The default model is now compat/scripted", "% context")
	term.shows("hi\r", "Hello.")
	term.leave()

	history, err := os.ReadFile(filepath.Join(data, "history.jsonl"))
	must(t, err)
	excludes(t, term.output()+string(history), goodKey)
}
