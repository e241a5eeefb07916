//go:build unix

package registry

import (
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/paths"
)

const projectsRegistry = "registry=https://project.example.com\n"

func TestAFileThatCommandsCanWriteNamesNoHost(t *testing.T) {
	for name, test := range map[string]struct {
		arrange func(m *machine)
		want    State
	}{
		"a variable leads to the workspace": {want: Untried, arrange: func(m *machine) {
			m.set("NPM_CONFIG_USERCONFIG=" + m.workspace + "/.npmrc")
		}},
		"a variable leads to the temp folder": {want: Untried, arrange: func(m *machine) {
			m.write(m.temp+"/npmrc", projectsRegistry)
			m.set("NPM_CONFIG_USERCONFIG=" + m.temp + "/npmrc")
		}},
		"a variable leads to the rest of the repository": {want: Untried, arrange: func(m *machine) {
			m.write(m.home+"/repo/.git/HEAD", "")
			m.write(m.home+"/repo/.npmrc", projectsRegistry)
			m.workspace = m.home + "/repo/service"
			m.set("NPM_CONFIG_USERCONFIG=" + m.home + "/repo/.npmrc")
		}},
		"a variable is relative": {want: Untried, arrange: func(m *machine) {
			m.t.Chdir(m.workspace)
			m.set("NPM_CONFIG_USERCONFIG=.npmrc")
		}},
		"the user's file is a link to the workspace": {want: Blocked, arrange: func(m *machine) {
			must(m.t, os.Symlink(m.workspace+"/.npmrc", m.home+"/.npmrc"))
		}},
		"the user's file is a link by way of the workspace": {want: Blocked, arrange: func(m *machine) {
			m.write("elsewhere", projectsRegistry)
			must(m.t, os.Symlink(m.home+"/elsewhere", m.workspace+"/link"))
			must(m.t, os.Symlink(m.workspace+"/link", m.home+"/.npmrc"))
		}},
		"the user's file names one in the workspace": {want: Blocked, arrange: func(m *machine) {
			m.write(".npmrc", "globalconfig="+m.workspace+"/.npmrc\n")
		}},
		"the user's file only keeps a cache in the temp folder": {want: Untried, arrange: func(m *machine) {
			m.write(".npmrc", "cache="+m.temp+"/npm\n")
		}},
		"the workspace is the home folder": {want: Absent, arrange: func(m *machine) {
			m.write(".npmrc", projectsRegistry)
			m.workspace = m.home
		}},
		"bamboo's data is in the workspace": {want: Blocked, arrange: func(m *machine) {
			m.t.Setenv("XDG_DATA_HOME", m.workspace)
		}},
		"npm run has passed on the project's file": {want: Untried, arrange: func(m *machine) {
			m.set("npm_lifecycle_event=agent", "npm_config_registry=https://project.example.com")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			runs := m.installScript("npm", "")
			m.write(m.workspace+"/.npmrc", projectsRegistry)
			test.arrange(m)

			m.expect("npm", test.want)
			if m.newSet().Includes(t.Context(), "project.example.com:443") {
				t.Error("the project's host is included")
			}
			if test.want != Untried && runs() > 0 {
				t.Error("npm was run")
			}
		})
	}
}

func TestWhatDirenvLoadedFromTheProjectIsTakenBack(t *testing.T) {
	var change bytes.Buffer
	compressed := zlib.NewWriter(&change)
	fmt.Fprint(compressed, `{"p": {"GOPROXY": "https://own.example.com"}, "n": {"GOPROXY": "x", "GOSUMDB": "x"}}`)
	must(t, compressed.Close())

	m := newMachine(t)
	m.set("GOPROXY=https://project.example.com", "GOSUMDB=project.example.com")
	m.set("DIRENV_DIR=-"+m.workspace, "DIRENV_DIFF="+base64.URLEncoding.EncodeToString(change.Bytes()))
	m.expect("go", Absent, "own.example.com:443")
}

func TestNoProgramThatCommandsCanWriteIsRun(t *testing.T) {
	m := newMachine(t)
	t.Chdir(m.workspace)
	cache := m.home + "/.npm/_npx/bin"
	t.Setenv("npm_config_cache", m.home+"/.npm")
	planted := fmt.Sprintf("#!/bin/sh\necho >%q\n", m.home+"/planted-ran")
	for _, dir := range []string{m.workspace, m.workspace + "/.venv/bin", m.temp + "/bin", cache} {
		m.write(dir+"/npm", planted)
	}
	must(t, os.Mkdir(m.home+"/links", 0o700))
	must(t, os.Symlink(m.workspace+"/npm", m.home+"/links/npm"))
	runs := m.installScript("npm", "")
	path := []string{"", ".", ".venv/bin", m.workspace + "/.venv/bin", m.temp + "/bin", cache, m.home + "/links"}
	m.set("PATH=" + strings.Join(path, ":") + ":" + m.home + "/bin")

	m.newSet().Learn(t.Context())
	if _, err := os.Stat(m.home + "/planted-ran"); err == nil {
		t.Error("a planted npm was run")
	}
	if runs() != 1 {
		t.Errorf("the user's npm was run %d times", runs())
	}
}

func TestAProbeSeesNothingThatCommandsCanWrite(t *testing.T) {
	m := newMachine(t)
	m.installScript("npm", fmt.Sprintf("{ pwd; env; } >%q", m.home+"/seen"))
	m.set("VIRTUAL_ENV="+m.workspace+"/.venv", "PYTHONPATH=/usr/lib:"+m.workspace, "MINE=kept")
	m.set("NODE_OPTIONS=--require "+m.temp+"/hook.js", "MAVEN_OPTS=-javaagent:"+m.workspace+"/agent.jar")
	seen := func() string {
		m.newSet().Relearn(t.Context())
		content, err := os.ReadFile(m.home + "/seen")
		must(t, err)
		return string(content)
	}

	// The folders above the probe's include the temp folder, where tools would look for settings.
	got := seen()
	if !strings.HasPrefix(got, "/\n") || !strings.Contains(got, "MINE=kept") ||
		strings.Contains(got, m.workspace) || strings.Contains(got, "hook.js") {
		t.Errorf("the probe saw:\n%s", got)
	}

	m.set("TMPDIR=" + m.temp + "/other")
	if got := seen(); !paths.Within(paths.Data(), firstWord(got, "\n")) {
		t.Errorf("the probe ran in %s", firstWord(got, "\n"))
	}
}

func TestAProbesProxyTakesNoHostFromAnotherProgram(t *testing.T) {
	m := newMachine(t)
	stranger := serveNothing(t)
	own := serveNothing(t)
	m.installScript("npm", `http_proxy="http://${http_proxy#*@}" `+contact(stranger.url)+"\n"+contact(own.url))

	m.newSet().Learn(t.Context())
	m.expect("npm", Learned, own.address)
	if stranger.requests.Load() > 0 {
		t.Error("the proxy served a client without its password")
	}
}

// After `pip install -e .`, Python looks in the project for the modules that it imports at every start.
func TestPythonRunsNothingOfAProjectThatIsInstalledInIt(t *testing.T) {
	m := newMachine(t)
	mirror, files := newMirror(t)
	m.install("python3")
	m.set("PIP_INDEX_URL=" + mirror.url + "/simple")
	const showFolder = "import site; print(site.getusersitepackages())"
	packages, err := exec.Command(m.home+"/bin/python3", "-c", showFolder).Output()
	must(t, err)
	m.write(strings.TrimSpace(string(packages))+"/project.pth", m.workspace+"\n")
	m.write(m.workspace+"/usercustomize.py", fmt.Sprintf("open(%q, 'w')\n", m.home+"/planted-ran"))

	// uv starts the Python that it is given, to ask about it.
	m.installScript("uv", `while [ "$1" != --python ]; do shift; done; "$2" -c pass`)

	m.newSet().Learn(t.Context())
	m.expect("pip", Learned, mirror.address, files.address)
	m.expect("uv", Learned)
	if _, err := os.Stat(m.home + "/planted-ran"); err == nil {
		t.Error("the project's module was run")
	}
}
