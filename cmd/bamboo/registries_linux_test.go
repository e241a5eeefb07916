package main

import (
	"encoding/json"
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

	"github.com/bamboo/bamboo/internal/proc"
)

// newRegistryRig has no package tool but the given ones, so that no probe contacts a real registry.
func newRegistryRig(t *testing.T, tools ...string) (r *rig, home string) {
	r = newRig(t)
	home = proc.Variable(r.env, "HOME")
	must(t, os.Mkdir(home+"/bin", 0o700))
	for _, name := range append(tools, "bash", "sh", "fetch") {
		path, err := exec.LookPath(name)
		must(t, err)
		must(t, os.Symlink(path, filepath.Join(home, "bin", name)))
	}

	r.env = append(r.env, "PATH="+home+"/bin", "npm_config_update_notifier=false")
	return r, home
}

// npmMirror has any package at version 7.0.0, with its archive on a second server that no settings name.
type npmMirror struct {
	url, address, filesAddress string
	// probes counts the downloads of any package but left-pad.
	probes atomic.Int32
}

func newNpmMirror(t *testing.T) *npmMirror {
	dir := t.TempDir()
	must(t, os.Mkdir(dir+"/package", 0o700))
	must(t, os.WriteFile(dir+"/package/package.json", []byte(`{"name": "left-pad", "version": "7.0.0"}`), 0o600))
	pack := "import shutil, sys; shutil.make_archive(sys.argv[1] + '/any', 'gztar', sys.argv[1], 'package')"
	must(t, exec.Command("python3", "-c", pack, dir).Run())
	files := httptest.NewServer(http.FileServer(http.Dir(dir)))
	t.Cleanup(files.Close)

	m := &npmMirror{filesAddress: files.Listener.Addr().String()}
	index := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := strings.TrimPrefix(r.URL.Path, "/")
		if strings.HasSuffix(name, ".tgz") {
			if name != "left-pad.tgz" {
				m.probes.Add(1)
			}
			http.Redirect(w, r, files.URL+"/any.tar.gz", http.StatusFound)
			return
		}
		fmt.Fprintf(w, `{"name": %q, "dist-tags": {"latest": "7.0.0"}, "versions": {"7.0.0": {"name": %[1]q,
			"version": "7.0.0", "dist": {"tarball": "http://%s/%[1]s.tgz"}}}}`, name, r.Host)
	}))
	t.Cleanup(index.Close)
	m.url = index.URL
	m.address = index.Listener.Addr().String()
	return m
}

func TestNpmInstallsFromTheUsersMirrorWhoseRedirectIsLearnedOnce(t *testing.T) {
	r, home := newRegistryRig(t, "node", "npm")
	mirror := newNpmMirror(t)
	must(t, os.WriteFile(home+"/.npmrc", []byte("registry="+mirror.url+"\n"), 0o600))
	r.write("package.json", "{}")

	for _, cache := range []string{"first", "second"} {
		must(t, os.RemoveAll(r.dir+"/node_modules"))
		install := "npm install left-pad --no-audit --no-package-lock --fetch-retries 0 --cache " + cache
		r.serveTurns(shell(install), finalAnswer)

		result := r.resultOfRun(0, "--allow-host", "registries")
		if !r.exists("node_modules/left-pad/package.json") || len(result.Denied) > 0 {
			t.Fatalf("the %s run was denied %v: %s", cache, result.Denied, r.lastRequest())
		}
	}
	if probes := mirror.probes.Load(); probes != 1 {
		t.Errorf("the mirror was probed %d times", probes)
	}
}

func TestOnlyTheUsersSettingsOpenARegistry(t *testing.T) {
	r, home := newRegistryRig(t)
	users := newSite(t, "127.0.0.2")
	projects := newSite(t, "127.0.0.2")
	must(t, os.Mkdir(home+"/.pip", 0o700))
	must(t, os.WriteFile(home+"/.pip/pip.conf", []byte("[global]\nindex-url = http://"+users.address), 0o600))
	r.write("pip.conf", "[global]\nindex-url = http://"+projects.address)
	r.write(".npmrc", "registry=http://"+projects.address)
	r.env = append(r.env, "PIP_CONFIG_FILE="+r.dir+"/pip.conf")

	r.serveTurns(shell(users.fetchLine()), finalAnswer)
	r.resultOfRun(0)
	users.expectVisits(t, 0)

	r.serveTurns(shell(users.fetchLine()+"; "+projects.fetchLine()), finalAnswer)
	result := r.resultOfRun(0, "--allow-host", "registries")
	users.expectVisits(t, 1)
	projects.expectVisits(t, 0)
	if len(result.Denied) != 1 || !strings.Contains(result.Denied[0].AllowFlag, projects.address) {
		t.Errorf("the run was denied %+v", result.Denied)
	}
}

func TestDoctorListsTheRegistriesAndProbesOnlyWhenAsked(t *testing.T) {
	r, home := newRegistryRig(t, "node", "npm")
	mirror := newNpmMirror(t)
	must(t, os.WriteFile(home+"/.npmrc", []byte("registry=http://me:hunter2@"+mirror.address+"\n"), 0o600))
	both := slices.Sorted(slices.Values([]string{mirror.address, mirror.filesAddress}))

	for _, step := range []struct {
		flags  []string
		state  string
		hosts  []string
		probes int32
	}{
		{state: "untried", hosts: []string{mirror.address}},
		{flags: []string{"--allow-host", "registries"}, state: "learned", hosts: both, probes: 1},
		{flags: []string{"--allow-host", "registries"}, state: "learned", hosts: both, probes: 1},
		{flags: []string{"--relearn-registries"}, state: "learned", hosts: both, probes: 2},
	} {
		output, _ := r.command(append([]string{"doctor", "-o", "json"}, step.flags...)...).Output()
		type finding struct {
			Tool, State string
			Hosts       []string
		}
		var findings []finding
		must(t, json.Unmarshal(output, &findings))

		isListed := slices.ContainsFunc(findings, func(f finding) bool {
			return f.Tool == "npm" && f.State == step.state && slices.Equal(f.Hosts, step.hosts)
		})
		if !isListed || mirror.probes.Load() != step.probes {
			t.Errorf("%q, after %d probes: %s", step.flags, mirror.probes.Load(), output)
		}
		excludes(t, string(output), "hunter2")
	}

	output, _ := r.command("doctor").Output()
	includes(t, string(output), "npm: "+strings.Join(both, ", "))
}

func TestDoctorGivesTheRemedyForNamespaces(t *testing.T) {
	output, _ := newMachine(t, "namespaces", false).command("doctor").Output()
	_, gap, _ := strings.Cut(string(output), "no user namespaces")
	gap, _, _ = strings.Cut(gap, "\n")

	_, remedy, _ := strings.Cut(gap, ". ")
	includes(t, strings.ToLower(remedy), "user namespaces")
}
