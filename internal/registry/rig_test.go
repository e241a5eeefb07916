//go:build unix

package registry

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// machine is a user's home beside a workspace, both in the temp folder. Only the tools that a test installs
// are on its PATH, so no probe can contact anything but the test's own servers.
type machine struct {
	t                     *testing.T
	temp, home, workspace string
	env                   []string
}

func newMachine(t *testing.T) *machine {
	temp := realPath(t.TempDir())
	m := &machine{t: t, temp: temp, home: temp + "/home", workspace: temp + "/my work"}
	m.env = []string{"HOME=" + m.home, "TMPDIR=" + temp, "PATH=" + m.home + "/bin"}
	must(t, os.MkdirAll(m.home+"/bin", 0o700))
	must(t, os.Mkdir(m.workspace, 0o700))
	t.Setenv("HOME", m.home)
	t.Setenv("XDG_DATA_HOME", m.home+"/data")
	return m
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (m *machine) set(assignments ...string) {
	m.env = append(m.env, assignments...)
}

// write makes a file, under the home folder unless its path is absolute.
func (m *machine) write(path, content string) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(m.home, path)
	}
	must(m.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(m.t, os.WriteFile(path, []byte(content), 0o700))
}

// install puts real programs on the PATH.
func (m *machine) install(names ...string) {
	for _, name := range names {
		path, err := exec.LookPath(name)
		must(m.t, err)
		if name == "python3" { // It may be a version manager's script, which needs more of the PATH.
			output, err := exec.Command(name, "-c", "import sys; print(sys.executable, end='')").Output()
			must(m.t, err)
			path = string(output)
			m.set("PIP_CONFIG_FILE=" + m.home + "/pip.conf")
			m.write("pip.conf", "[global]\n")
		}
		must(m.t, os.Symlink(path, m.home+"/bin/"+name))
	}
}

// installScript puts a stand-in for a tool on the PATH, and returns a function that counts its runs.
func (m *machine) installScript(name, script string) (runs func() int) {
	log := m.home + "/" + name + ".runs"
	m.write("bin/"+name, fmt.Sprintf("#!/bin/sh\necho >>%q\nPATH=%q\n%s\n", log, os.Getenv("PATH"), script))
	return func() int {
		content, _ := os.ReadFile(log)
		return len(content)
	}
}

// contact is a line for a stand-in, which fetches a URL through the probe's proxy.
func contact(url string) string {
	return fmt.Sprintf(`python3 -c 'import urllib.request; urllib.request.urlopen("%s")'`, url)
}

func (m *machine) newSet() *Set {
	set := New(m.env, []string{m.workspace})
	m.t.Cleanup(set.Close)
	return set
}

// status returns what a new set knows of a tool, without a probe.
func (m *machine) status(tool string) Status {
	statuses := m.newSet().Statuses()
	if i := slices.IndexFunc(statuses, func(s Status) bool { return s.Tool == tool }); i >= 0 {
		return statuses[i]
	}
	return Status{Tool: tool, State: Absent}
}

func (m *machine) expect(tool string, state State, addresses ...string) {
	m.t.Helper()
	got := m.status(tool)
	if got.State != state || !slices.Equal(got.Addresses, sortedSet(addresses)) {
		m.t.Errorf("got %+v, want %s with %q", got, state, addresses)
	}
}

// server is one on the loopback.
type server struct {
	url, address string
	requests     atomic.Int32
}

func serve(t *testing.T, handler http.HandlerFunc) *server {
	s := &server{}
	listening := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		handler(w, r)
	}))
	t.Cleanup(listening.Close)
	s.url = listening.URL
	s.address = strings.TrimPrefix(s.url, "http://")
	return s
}

func serveNothing(t *testing.T) *server {
	return serve(t, func(http.ResponseWriter, *http.Request) {})
}

// newMirror starts a mirror of the packages that Go, pip and npm are probed with. It sends each download to
// a second server, which no settings name.
func newMirror(t *testing.T) (mirror, files *server) {
	const module = "module github.com/google/uuid\n"
	archives := map[string][]byte{
		".zip": zipOf(t, map[string]string{smallGoModule + "/go.mod": module}),
		".whl": zipOf(t, map[string]string{
			"six-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: six\nVersion: 1.0\n",
			"six-1.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		}),
		".tgz": tarballOf(t, "package/package.json", `{"name": "is-number", "version": "7.0.0"}`),
	}
	files = serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write(archives[filepath.Ext(r.URL.Path)])
	})

	mirror = serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case archives[filepath.Ext(path)] != nil:
			http.Redirect(w, r, files.url+path, http.StatusFound)
		case strings.HasSuffix(path, ".info"):
			fmt.Fprint(w, `{"Version": "v1.6.0"}`)
		case strings.HasSuffix(path, ".mod"):
			fmt.Fprint(w, module)
		case path == "/simple/six/":
			fmt.Fprint(w, `<!DOCTYPE html><a href="/six-1.0-py3-none-any.whl">six-1.0-py3-none-any.whl</a>`)
		case path == "/is-number":
			fmt.Fprintf(w, `{"name": "is-number", "versions": {"7.0.0": {"name": "is-number", "version": "7.0.0",
				"dist": {"tarball": "http://%s/is-number-7.0.0.tgz"}}}}`, r.Host)
		default:
			http.NotFound(w, r)
		}
	})
	return mirror, files
}

func zipOf(t *testing.T, files map[string]string) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, content := range files {
		file, err := archive.Create(name)
		must(t, err)
		fmt.Fprint(file, content)
	}
	must(t, archive.Close())
	return out.Bytes()
}

func tarballOf(t *testing.T, name, content string) []byte {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	must(t, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}))
	fmt.Fprint(archive, content)
	must(t, archive.Close())
	must(t, compressed.Close())
	return out.Bytes()
}
