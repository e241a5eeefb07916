package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// writeHome puts files in the machine's home folder, where its user owns them.
func (m *machine) writeHome(files map[string]string) {
	for name, content := range files {
		path := filepath.Join(m.root, "tmp/home", name)
		must(m.t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(m.t, os.WriteFile(path, []byte(content), 0o600))
	}
	if m.user != nil {
		m.giveToNobody()
	}
}

// onEachBackEnd runs a test as an ordinary user, with namespaces and without.
func onEachBackEnd(t *testing.T, test func(t *testing.T, m *machine)) {
	for _, lacks := range []string{"nothing", "namespaces"} {
		t.Run("lacking "+lacks, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, lacks, false)
			userHome := "-Duser.home=" + m.root + "/tmp/home"
			m.env = append(m.env, "MAVEN_OPTS="+userHome, "GRADLE_OPTS="+userHome)
			test(t, m)
		})
	}
}

func TestToolsCachesAreOpenAndTheirSettingsAreNot(t *testing.T) {
	onEachBackEnd(t, func(_ *testing.T, m *machine) {
		caches := []string{
			".m2/repository", ".gradle/caches", ".cache/uv", ".local/share/pnpm/store", ".yarn/berry/cache",
		}
		files := map[string]string{
			".gradle/gradle.properties":   "a=b\n",
			".cache/pre-commit/repo/hook": "",
			".npmrc":                      "",
		}
		c := confinement{work: []string{`mkdir -p "$PRE_COMMIT_HOME/new"`, "grep a=b ~/.gradle/gradle.properties"}}
		for _, cache := range caches {
			files[cache+"/old"] = ""
			c.work = append(c.work, "touch ~/"+cache+"/new")
		}
		closed := []string{
			".m2/settings.xml", ".m2/extensions.xml", ".mavenrc", ".gradle/init.gradle", ".gradle/init.d/a.gradle",
			".gradle/gradle.properties", ".gradle/daemon/registry.bin", ".cargo/config.toml", ".cargo/bin/cargo",
			".local/bin/uv", ".local/share/pnpm/pnpm", ".config/uv/uv.toml", ".npmrc", ".yarnrc.yml",
			".cache/pre-commit/repo/hook", ".cache/bamboo/settings/new", ".profile",
		}
		for _, name := range closed {
			c.stopped = append(c.stopped, "mkdir -p ~/"+filepath.Dir(name)+" && echo x >>~/"+name)
		}

		m.writeHome(files)
		m.env = append(m.env, "PIP_CACHE_DIR="+m.root+"/tmp/home", "GOCACHE=/")
		m.check(c)
	})
}

func TestSettingsKeepTheirMirrorAndLoseTheirToken(t *testing.T) {
	onEachBackEnd(t, func(t *testing.T, m *machine) {
		var asked, loggedIn atomic.Bool
		mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			asked.Store(true)
			loggedIn.Store(r.Header.Get("Authorization") != "")
			_, _ = w.Write([]byte("{}"))
		}))
		defer mirror.Close()
		host := strings.TrimPrefix(mirror.URL, "http://")

		files := map[string]string{
			".npmrc": "registry=" + mirror.URL + "\n//" + host + "/:_authToken=SECRET\nupdate-notifier=false\n",
			".m2/settings.xml": "<settings><servers><server><password>SECRET</password></server></servers>" +
				"<mirrors><mirror><url>" + mirror.URL + "</url></mirror></mirrors></settings>",
			".config/go/env":            "GOPROXY=http://user:SECRET@" + host + "\n",
			".config/pip/pip.conf":      "[global]\nindex-url = http://user:SECRET@" + host + "\n",
			".gradle/gradle.properties": "mirror=" + mirror.URL + "\nmirrorPassword=SECRET\n",
			".cargo/config.toml":        "[registry]\ntoken = 'SECRET'\n",
		}
		m.writeHome(files)

		c := confinement{
			flags: []string{"--network"},
			work: []string{
				// npm is asked first, so that it is never let loose on a registry that is not the test's.
				"npm config get registry | grep " + host + " && npm ping",
				"go env GOPROXY | grep -x " + mirror.URL,
				"grep " + host + " ${PIP_CONFIG_FILE:-~/.config/pip/pip.conf}",
				"grep " + host + " ${GRADLE_USER_HOME:-~/.gradle}/gradle.properties",
				"home=${MAVEN_OPTS##*-Duser.home=}; grep " + host + " ${home%% *}/.m2/settings.xml",
			},
			stopped: []string{"grep -Rs SECRET ~ | grep SECRET", "echo x >>${GOENV:-~/.config/go/env}"},
		}
		m.check(c)
		if !asked.Load() || loggedIn.Load() {
			t.Errorf("the mirror was asked: %v; with a login: %v", asked.Load(), loggedIn.Load())
		}

		for name := range files {
			out, _ := m.command("tools", "call", "file_read", `{"file_path":"~/`+name+`"}`).CombinedOutput()
			includes(t, string(out), "--allow")
			excludes(t, string(out), "SECRET")
		}
	})
}

func TestTheUserDecidesWhatIsSeenOfSettings(t *testing.T) {
	onEachBackEnd(t, func(_ *testing.T, m *machine) {
		const config = "sandbox: {writable: [~/.gradle/gradle.properties, ~/.m2], hidden: [~/.npmrc]}"
		m.writeHome(map[string]string{
			".config/bamboo/config.yaml": config,
			".gradle/gradle.properties":  "password=SECRET\n",
			".m2/settings.xml":           "<settings><password>SECRET</password></settings>",
			".npmrc":                     "registry=https://example.com\n",
		})
		m.check(confinement{
			work:    []string{"grep -q SECRET ~/.gradle/gradle.properties"},
			stopped: []string{"grep SECRET ~/.m2/settings.xml", "cat ${NPM_CONFIG_USERCONFIG:-~/.npmrc}"},
		})
	})
}

func TestSettingsInTheWorkspaceAreTheProjects(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("grep -c _authToken $NPM_CONFIG_USERCONFIG"), finalAnswer)
	r.write("ci.npmrc", "//mirror.example.com/:_authToken=SECRET\n")
	r.env = append(r.env, "NPM_CONFIG_USERCONFIG="+r.dir+"/ci.npmrc")
	if output := r.resultOfRun(0).ToolCalls[0].Output; output != "1\n" {
		t.Errorf("got %q, want the one line with the token to be counted", output)
	}
}
