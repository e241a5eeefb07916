//go:build linux

package toolchain

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// newHome gives the test an empty home folder, with no tool on the PATH and no other variable set.
func newHome(t *testing.T) string {
	home := t.TempDir()
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		t.Setenv(name, "")
	}
	t.Setenv("HOME", home)
	t.Setenv("XDG_CACHE_HOME", home+"/.cache")

	original := accountHome
	accountHome = func() string { return home }
	t.Cleanup(func() { accountHome = original })
	return home
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		t.Fatal(err)
	}
}

// shownFor returns what is known of a settings file, and the text of its copy.
func shownFor(t *testing.T, path string, proxied bool) (Settings, string) {
	t.Helper()
	all := CopySettings(func(other string) bool { return other != path }, proxied)
	if len(all) != 1 {
		t.Fatalf("%s is listed as %+v", path, all)
	}
	text, _ := os.ReadFile(all[0].Copy)
	return all[0], string(text)
}

func TestCopiesKeepMirrorsAndLoseCredentials(t *testing.T) {
	tests := []struct {
		name, file, text string
		kept             []string
	}{
		{
			name: "npm, as saved on Windows", file: ".npmrc",
			text: "\ufeffregistry=https://m.example.com/\r\n//m.example.com/:_authToken = \"SECRET\"\r\n" +
				"@secret-corp:registry=https://u:SECRET@s.example.com/\r\n_auth=SECRET==\r\nalways-auth=true\r\n" +
				"; _authToken=SECRET\r\n//m.example.com/:_password=SECRET\r\nkey=\"SECRET\"\r\nSECRET\r\n" +
				"fund=false # token=SECRET\r\n//v.example.com/:_authToken=${NPM_TOKEN}\r\notp=${X:-SECRET}\r\n",
			kept: []string{
				"registry=https://m.example.com/\n", "@secret-corp:registry=https://s.example.com/\n",
				"always-auth=true", "fund=false\n", "//v.example.com/:_authToken=${NPM_TOKEN}",
			},
		},
		{
			name: "pnpm", file: ".config/pnpm/rc",
			text: "registry=https://m.example.com/?token=SECRET\n",
			kept: []string{"registry=https://m.example.com/"},
		},
		{
			name: "Yarn 1", file: ".yarnrc",
			text: "registry \"https://m.example.com\"\n\"//m.example.com/:_authToken\" \"SECRET\"\n",
			kept: []string{`registry "https://m.example.com"`},
		},
		{
			name: "Yarn", file: ".yarnrc.yml",
			text: "npmRegistryServer: https://m.example.com\nnpmAuthToken:\n  SECRET\nnpmAlwaysAuth: true\n" +
				"npmScopes: {token-team: {npmAuthIdent: 'u:SECRET', npmRegistryServer: 'https://s.example.com'}}\n",
			kept: []string{"npmRegistryServer: https://m.example.com", "token-team:", "https://s.example.com"},
		},
		{
			name: "pip", file: ".config/pip/pip.conf",
			text: "[global]\nindex-url: https://u:SE@CRET=SECRET@m.example.com/simple\n" +
				"proxy = u:SECRET@p.example.com:1\n" +
				"extra-index-url =\n  https://SECRET@a.example.com/\n  https://b.example.com/\ntrusted-host =\n  one\n",
			kept: []string{
				"[global]\nindex-url: https://m.example.com/simple\n",
				"extra-index-url =\n  https://a.example.com/\n  https://b.example.com/\ntrusted-host =\n  one\n",
			},
		},
		{
			name: "uv", file: ".config/uv/uv.toml",
			text: "publish-token = '''\nSECRET'''\n" +
				"[[index]]\nurl = \"https://u:SECRET@m.example.com/simple\"\ndefault = true\n",
			kept: []string{"[[index]]", "https://m.example.com/simple", "default = true"},
		},
		{
			name: "Go", file: ".config/go/env",
			text: "GOPROXY=https://a.example.com,https://u:SECRET@m.example.com|direct\nGOFLAGS=-mod=mod\n",
			kept: []string{"GOPROXY=https://a.example.com,https://m.example.com|direct\nGOFLAGS=-mod=mod\n"},
		},
		{
			name: "Cargo", file: ".cargo/config.toml",
			text: "[registries]\nours = { index = \"ssh://git@m.example.com/index\", token = \"SECRET\" }\n" +
				"[env]\nAPI_KEY = { value = \"SECRET\", force = true }\n[build]\njobs = 3\n",
			kept: []string{"ssh://git@m.example.com/index", "jobs = 3"},
		},
		{
			name: "Gradle", file: ".gradle/gradle.properties",
			text: "mirror=https://m.example.com\nrepoPassword : SECRET\nsigningKey=one\\\n   SECRET\\\n   SECRET\n" +
				"! gpr.key=SECRET\norg.gradle.jvmargs=-Xmx2g -Dssl.keyStorePassword=SECRET -Da=b\n" +
				"signing.secretKeyRingFile=/ring\n",
			kept: []string{
				"mirror=https://m.example.com\n", "repoPassword=hidden-by-bamboo\n", "-Xmx2g", " -Da=b\n", "=/ring",
			},
		},
		{
			name: "Maven", file: ".m2/settings.xml",
			text: `<?xml version="1.0" encoding="ISO-8859-1"?><settings xmlns="urn:settings">
				<!-- <password>SECRET</password> -->
				<servers>
					<server><id>a</id><username>SECRET</username><password><![CDATA[SECRET]]></password></server>
					<server><id>b</id><configuration><httpHeaders>
						<property><name>X-Own</name><value>SECRET</value></property>
					</httpHeaders></configuration></server>
					<server><id>c</id><password>${env.TOKEN}</password></server>
				</servers>
				<mirrors><mirror><url>https://u:SECRET@m.example.com/a&amp;b</url></mirror></mirrors>
				<profiles><profile><properties><gpg.passphrase>SECRET</gpg.passphrase></properties></profile></profiles>
				</settings>`,
			kept: []string{
				`<settings xmlns="urn:settings">`, "<url>https://m.example.com/a&amp;b</url>",
				"<password>${env.TOKEN}</password>",
			},
		},
		{
			name: "Maven's master password", file: ".m2/settings-security.xml",
			text: "<settingsSecurity><master>{SECRET}</master></settingsSecurity>",
			kept: []string{"<settingsSecurity>"},
		},
		{
			name: "RubyGems", file: ".gemrc",
			text: ":sources:\n- https://u:SECRET@m.example.com/\n",
			kept: []string{"https://m.example.com/"},
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			path := filepath.Join(newHome(t), test.file)
			write(t, path, test.text)

			settings, shown := shownFor(t, path, false)
			if !settings.Private || !slices.Contains(PrivateSettings(), path) {
				t.Error("the file is not private")
			}
			if strings.Contains(shown, "CRET") {
				t.Errorf("a credential is left in:\n%s", shown)
			}
			for _, kept := range test.kept {
				if !strings.Contains(shown, kept) {
					t.Errorf("no %q in:\n%s", kept, shown)
				}
			}
		})
	}
}

func TestSettingsWithoutCredentialsAreNotPrivate(t *testing.T) {
	home := newHome(t)
	files := map[string]string{
		".npmrc":                    "always-auth=true\n//m.example.com/:_authToken=${NPM_TOKEN}\n",
		".cargo/config.toml":        "[registry]\nglobal-credential-providers = [\"cargo:token\"]\n",
		".config/go/env":            "GOPRIVATE=example.com\nGOAUTH=netrc\n",
		".config/pip/pip.conf":      "[global]\nindex-url = https://m.example.com\nkeyring-provider = import\n",
		".m2/settings.xml":          "<settings><password>${env.TOKEN}</password>\n</settings>",
		".gradle/gradle.properties": "org.gradle.parallel=true\n",
	}
	for name, text := range files {
		write(t, filepath.Join(home, name), text)
	}
	for _, path := range PrivateSettings() {
		if strings.HasPrefix(path, home) {
			t.Errorf("%s is private", path)
		}
	}
}

func TestWhatCannotBeStrippedGetsNoCopy(t *testing.T) {
	home := newHome(t)
	files := map[string]string{
		".cargo/config.toml":        "[registry\ntoken = \"SECRET\"\n",
		".m2/settings.xml":          "<settings><password>SECRET</settings>",
		".gradle/gradle.properties": strings.Repeat("a=b\n", maxSettingsSize),
	}
	for name, text := range files {
		path := filepath.Join(home, name)
		write(t, path, text)
		if settings, _ := shownFor(t, path, true); !settings.Private || settings.Copy != "" {
			t.Errorf("%s: %+v", name, settings)
		}
	}
}

func TestAToolsOwnProxyGivesWayOnlyToOurs(t *testing.T) {
	home := newHome(t)
	files := map[string]string{
		".config/pip/pip.conf":      "[global]\nproxy = http://theirs:1\ntimeout = 77\n",
		".curlrc":                   "--proxy theirs:1\nmax-time = 77\n",
		".yarnrc.yml":               "networkSettings: {'*': {httpsProxy: 'http://theirs:1'}}\nhttpTimeout: 77\n",
		".gradle/gradle.properties": "systemProp.https.proxyHost=theirs\nproxy=77\n",
		".m2/settings.xml":          "<settings><proxies><proxy>theirs</proxy></proxies><a>77</a></settings>",
	}
	for name, text := range files {
		path := filepath.Join(home, name)
		write(t, path, text)
		if settings, _ := shownFor(t, path, false); settings.Private || settings.Copy != "" {
			t.Errorf("%s, with the whole network: %+v", name, settings)
		}
		if _, shown := shownFor(t, path, true); strings.Contains(shown, "theirs") || !strings.Contains(shown, "77") {
			t.Errorf("%s is shown as %q", name, shown)
		}
	}
}
