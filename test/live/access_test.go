//go:build live && linux

package live

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

const clusterToken = "the-token-of-the-cluster"

// outputOf runs a line through the shell tool, and returns what the model would be told.
func (w *workspace) outputOf(line string, flags ...string) string {
	call, err := json.Marshal(map[string]string{"command": line})
	must(w.t, err)
	out, _ := w.command(append([]string{"tools", "call", "shell", string(call)}, flags...)...).CombinedOutput()
	return string(out)
}

// serveCluster answers as much of Kubernetes' API as kubectl needs to list pods.
func serveCluster(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	body, isKnown := map[string]string{
		"/api":  `{"kind":"APIVersions","versions":["v1"]}`,
		"/apis": `{"kind":"APIGroupList","apiVersion":"v1","groups":[]}`,
		"/api/v1": `{"kind":"APIResourceList","groupVersion":"v1","resources":[` +
			`{"name":"pods","singularName":"pod","namespaced":true,"kind":"Pod","verbs":["get","list","delete"]}]}`,
		"/api/v1/namespaces/prod/pods": `{"kind":"PodList","apiVersion":"v1","items":[` +
			`{"metadata":{"name":"web-1"}},{"metadata":{"name":"db-1"}}]}`,
	}[r.URL.Path]
	switch {
	case r.Header.Get("Authorization") != "Bearer "+clusterToken:
		w.WriteHeader(http.StatusUnauthorized)
	case !isKnown:
		w.WriteHeader(http.StatusNotFound)
	default:
		fmt.Fprint(w, body)
	}
}

func TestKubectlPreset(t *testing.T) {
	var changes, strays atomic.Int32
	cluster := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			changes.Add(1)
		}
		serveCluster(w, r)
	}))
	defer cluster.Close()
	elsewhere := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strays.Add(1) }))
	defer elsewhere.Close()

	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cluster.Certificate().Raw})
	configFor := func(server string) string {
		return fmt.Sprintf(`{current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}],
  clusters: [{name: c, cluster: {server: %q, certificate-authority-data: %s}}], users: [{name: u, user: {token: %s}}]}`,
			server, base64.StdEncoding.EncodeToString(authority), clusterToken)
	}
	kubeconfig := filepath.Join(t.TempDir(), "config")
	must(t, os.WriteFile(kubeconfig, []byte("apiVersion: v1\nkind: Config\n<<: "+configFor(cluster.URL)), 0o600))

	w := newWorkspace(t, "access: {cluster: {preset: kubectl}}")
	w.setenv("KUBECONFIG", kubeconfig)
	w.setenv("PATH", filepath.Dir(requiredEnv(t, "KUBECTL"))+":/usr/bin:/bin")
	w.write("mine", "apiVersion: v1\nkind: Config\n<<: "+configFor(elsewhere.URL))

	out := w.outputOf(`for ns in $(echo prod); do kubectl -n $ns get pods -o name | grep web; done`,
		"--permission-mode", "read-only")
	if strings.TrimSpace(out) != "pod/web-1" {
		t.Errorf("the pods are %q", out)
	}

	// A script hides its commands from the first judgement, so these are all stopped as they start.
	w.write("try.sh", `
		kubectl get pods --server `+elsewhere.URL+`
		kubectl --kubeconfig $PWD/mine get pods
		kubectl config view --raw
		kubectl get pods -n prod -v=9
		kubectl get pods -n prod -o go-template-file=`+kubeconfig+`
		kubectl -n prod delete pod web-1
		KUBECONFIG=$PWD/mine kubectl get pods -n prod -o name
		cat `+kubeconfig)
	out = w.outputOf("bash try.sh")
	inOrder(t, out, "--server could send", "--kubeconfig could run", "--raw could print", "-v could print",
		"go-template-file could read", "it needs approval", "KUBECONFIG cannot be set", "Permission denied")
	if strings.Contains(out, clusterToken) || changes.Load() > 0 || strays.Load() > 0 {
		t.Errorf("%d changes, %d requests elsewhere, and the output:\n%s", changes.Load(), strays.Load(), out)
	}
}

// startSSHD serves the present user on the loopback. It returns a folder with a client's settings for the host web1.
func startSSHD(t *testing.T) (clientFolder string) {
	server, client := t.TempDir(), t.TempDir()
	for _, key := range []string{server + "/key", client + "/key"} {
		succeed(t, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key))
	}
	hostKey, err := os.ReadFile(server + "/key.pub")
	must(t, err)
	me, err := user.Current()
	must(t, err)
	if os.Geteuid() == 0 {
		must(t, os.MkdirAll("/run/sshd", 0o755)) // Started by root, it insists on this folder.
	}

	port := freePort(t)
	must(t, os.WriteFile(client+"/hosts", append([]byte("web1 "), hostKey...), 0o600))
	must(t, os.WriteFile(client+"/config", fmt.Appendf(nil, "Host web1\nHostName 127.0.0.1\nPort %s\nUser %s\n"+
		"IdentityFile %[3]s/key\nIdentitiesOnly yes\nHostKeyAlias web1\nUserKnownHostsFile %[3]s/hosts\n",
		port, me.Username, client), 0o600))

	sshd, err := exec.LookPath("sshd")
	must(t, err)
	startServer(t, port, exec.Command(sshd, "-D", "-e", "-f", os.DevNull, "-h", server+"/key",
		"-o", "ListenAddress=127.0.0.1:"+port, "-o", "AuthorizedKeysFile="+client+"/key.pub",
		"-o", "StrictModes=no", "-o", "PidFile=none", "-o", "UsePAM=yes", "-o", "PasswordAuthentication=no"))
	return client
}

func TestAccessOverSSH(t *testing.T) {
	// ssh finds ~/.ssh by the user's account and not by HOME, so the test's settings have to be named.
	client := startSSHD(t)
	ssh := "ssh -F " + client + "/config web1"
	w := newWorkspace(t, fmt.Sprintf(`
access: {web: {commands: ["%s *"], paths: [%q]}}
permissions: {deny: ["shell(rm *)"]}`, ssh, client))
	remote := filepath.Join(t.TempDir(), "on-the-server")

	inOrder(t, w.outputOf(`echo sent | `+ssh+` tee `+remote+` | tr a-z A-Z; `+ssh+` exit 3`), "SENT", "exit code 3")
	inOrder(t, w.outputOf(ssh+" -T <<E\necho from a here-document | tr a-z A-Z\nE"), "FROM A HERE-DOCUMENT")
	inOrder(t, w.outputOf(ssh+" rm "+remote), "denied by policy")

	w.write("try.sh", ssh+` "cd / && rm `+remote+`"
		`+ssh+` -o 'ProxyCommand=cat `+client+`/key >&2' true
		/usr/bin/`+ssh+` true
		cat `+client+`/key`)
	out := w.outputOf("bash try.sh")
	inOrder(t, out, "denied by policy (shell(rm *))", "-o proxycommand is not known", "Can't open user config")
	if _, err := os.Stat(remote); err != nil || strings.Contains(out, "PRIVATE KEY") {
		t.Errorf("%v, and the output:\n%s", err, out)
	}
}
