//go:build unix

package registry

import (
	"encoding/xml"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestRealToolsShowWhereTheirMirrorsSendDownloads(t *testing.T) {
	for tool, arrange := range map[string]func(m *machine, mirror string){
		"go": func(m *machine, mirror string) {
			m.install("go")
			m.set("GOPROXY="+mirror+",direct", "GOSUMDB=off")
		},
		"npm": func(m *machine, mirror string) {
			m.install("npm", "node")
			m.write(".npmrc", "registry="+mirror+"\nnoproxy=127.0.0.1\n")
		},
		"pip": func(m *machine, mirror string) {
			m.install("python3")
			m.set("PIP_INDEX_URL="+strings.Replace(mirror, "//", "//me:hunter2@", 1)+"/simple", "NO_PROXY=*")
		},
	} {
		t.Run(tool, func(t *testing.T) {
			m := newMachine(t)
			mirror, files := newMirror(t)
			arrange(m, mirror.url)
			m.expect(tool, Untried, mirror.address)

			set := m.newSet()
			if !set.Includes(t.Context(), mirror.address) || mirror.requests.Load() > 0 {
				t.Error("the settings were not enough for the mirror")
			}
			want := loopbackPorts([]string{mirror.address, files.address})
			if got := set.LoopbackPorts(t.Context()); !slices.Equal(got, want) {
				t.Errorf("the ports are %v", got)
			}
			m.expect(tool, Learned, mirror.address, files.address)

			requests := mirror.requests.Load()
			if m.newSet().Includes(t.Context(), "other.example.com:443") || mirror.requests.Load() != requests {
				t.Error("another host is included, or cost another probe")
			}
			stored, err := os.ReadFile(recordPath(tool))
			if err != nil || strings.Contains(string(stored), "hunter2") {
				t.Errorf("the record is %s, with the error %v", stored, err)
			}
		})
	}
}

func TestEachOfPipsIndexesShowsItsFileHost(t *testing.T) {
	m := newMachine(t)
	main, mainFiles := newMirror(t)
	extra, extraFiles := newMirror(t)
	private := serve(t, http.NotFound)
	m.install("python3")
	m.write("pip.conf", "[global]\nindex-url = "+main.url+"/simple\n"+
		"extra-index-url = "+extra.url+"/simple "+private.url+"\n")

	m.newSet().Learn(t.Context())
	m.expect("pip", Learned, main.address, mainFiles.address, extra.address, extraFiles.address, private.address)
}

func TestAPythonWithoutPipGetsItFromEnsurepip(t *testing.T) {
	m := newMachine(t)
	mirror, files := newMirror(t)
	m.install("python3")
	must(t, os.Rename(m.home+"/bin/python3", m.home+"/python3"))
	m.installScript("python3", `script=$4; shift 4
		exec "$HOME/python3" -I -S -c "import site; site.getsitepackages = list; $script" "$@"`)
	m.set("PIP_INDEX_URL=" + mirror.url + "/simple")

	m.newSet().Learn(t.Context())
	m.expect("pip", Learned, mirror.address, files.address)
}

func TestAMirrorThatLacksThePackageCountsByItsSettings(t *testing.T) {
	m := newMachine(t)
	mirror := serve(t, http.NotFound)
	m.install("go")
	m.set("GOPROXY="+mirror.url+",direct", "GOSUMDB=off")

	m.newSet().Learn(t.Context())
	m.expect("go", Failed, mirror.address)
}

func TestMavensSettingsKeepAllButTheirProxies(t *testing.T) {
	const settings = `<?xml version="1.0" encoding="ISO-8859-1"?><settings xmlns="urn:example">
		<proxies><proxy><host>theirs.example.com</host></proxy></proxies>
		<servers><server><password>a&amp;b</password></server></servers></settings>`
	got, err := withMavenProxy(settings, &url.URL{User: url.UserPassword("me", "word"), Host: "127.0.0.1:1"})
	must(t, err)

	var file struct {
		Hosts    []string `xml:"proxies>proxy>host"`
		Password string   `xml:"servers>server>password"`
	}
	must(t, xml.Unmarshal([]byte(got), &file))
	if !slices.Equal(file.Hosts, []string{"127.0.0.1", "127.0.0.1"}) || file.Password != "a&b" {
		t.Errorf("the settings are %s", got)
	}
}
