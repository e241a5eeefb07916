//go:build live && linux

package live

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// keyringSession runs on a session bus of its own, with GNOME's keyring. Its $0 is bamboo.
const keyringSession = `
printf password | gnome-keyring-daemon --foreground --unlock --components=secrets >/dev/null &
trap "kill $!" EXIT
for _ in $(seq 600); do
  dbus-send --session --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.ListNames |
    grep -q org.freedesktop.secrets && break
  sleep 0.1
done

echo key-for-the-keyring | "$0" login anthropic --with-key -o json
cp "$XDG_DATA_HOME/bamboo/logins.json" stored.json
"$0" run go
"$0" logout anthropic
cp stored.json "$XDG_DATA_HOME/bamboo/logins.json"
"$0" run go 2>&1 || echo "exit code $?"
`

func TestAKeyGoesToTheKeyring(t *testing.T) {
	script := &modeltest.Script{Turns: []modeltest.Turn{{Text: "Done."}}}
	server := modeltest.Start(script.Next)
	defer server.Close()
	w := newBareWorkspace(t)
	w.setenv("ANTHROPIC_BASE_URL", server.URL)
	w.setenv("XDG_DATA_HOME", t.TempDir())
	runtimeDir := filepath.Join(t.TempDir(), "run")
	must(t, os.Mkdir(runtimeDir, 0o700))
	w.setenv("XDG_RUNTIME_DIR", runtimeDir)

	session := exec.CommandContext(t.Context(), "dbus-run-session", "--", "sh", "-ec", keyringSession, binary)
	session.Dir = w.dir
	session.Env = w.env
	inOrder(t, succeed(t, session), `"store":"keyring"`, "Done.", "Logged out", "not found", "exit code 2")

	if stored := w.read("stored.json"); strings.Contains(stored, "key-for-the-keyring") {
		t.Errorf("the key is in the file too: %s", stored)
	}
	if sent := script.Requests()[0].Header.Get("X-Api-Key"); sent != "key-for-the-keyring" {
		t.Errorf("the key that was sent is %q", sent)
	}
}
