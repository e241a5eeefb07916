//go:build unix

package registry

import (
	"slices"
	"strings"
	"testing"
)

func TestSettingsNameTheirHosts(t *testing.T) {
	for name, test := range map[string]struct {
		tool  string
		files map[string]string
		env   []string
		// want are hosts under example.com, with their ports if those are not 443.
		want string
	}{
		"Go's list ends at direct": {
			tool: "go",
			env:  []string{"GOPROXY=a.example.com|http://b.example.com:3000/go,direct,https://no.example.com"},
			want: "a b:3000",
		},
		"Go's variables replace its file": {
			tool: "go",
			files: map[string]string{
				"goenv": "GOPROXY=https://no.example.com\nGOSUMDB=sum.example.com+abc https://a.example.com/sum\n",
			},
			env:  []string{"GOENV=~/goenv", "GOPROXY=https://b.example.com"},
			want: "a b",
		},
		"Go without a proxy": {tool: "go", env: []string{"GOPROXY=direct", "GOSUMDB=off"}},
		"pip's lists and sections": {
			tool: "pip",
			files: map[string]string{
				".pip/pip.conf": "[global]\nindex-url = https://no.example.com\nproxy = http://no.example.com:3128\n",
				".config/pip/pip.conf": "[global]\n# index-url = https://no.example.com\nextra_index_url =\n" +
					"    https://b.example.com/simple\n    http://me:p@ss@c.example.com/simple\n" +
					"[install]\nindex-url: https://A.example.com/simple\n",
			},
			env:  []string{"PIP_FIND_LINKS=/opt/wheels https://d.example.com/links.html"},
			want: "a b c:80 d",
		},
		"uv's default and other indexes": {
			tool: "uv",
			files: map[string]string{".config/uv/uv.toml": "" +
				"[[index]]\nurl = 'https://no.example.com'\ndefault = true\n" +
				"[[index]]\nurl = 'https://a.example.com' # ours\n[pip]\nfind-links = ['https://b.example.com']\n"},
			env: []string{
				"UV_DEFAULT_INDEX=https://c.example.com",
				"UV_INDEX=d=https://d.example.com https://e.example.com",
			},
			want: "a b c d e",
		},
		"npm's scopes and variables": {
			tool: "npm",
			files: map[string]string{".npmrc": "registry=https://no.example.com\n" +
				"@a:registry = \"https://${HOST}/npm/\"\n" +
				"; @no:registry=https://no.example.com\n//no.example.com/:_authToken=secret\n" +
				"@b:registry=https://b.example.com ; ours\nhttps-proxy=http://no.example.com\nglobalconfig=~/npmrc\n",
				"npmrc": "@d:registry=https://d.example.com\n"},
			env:  []string{"HOST=a.example.com", "NPM_CONFIG_REGISTRY=https://c.example.com"},
			want: "a b c d",
		},
		"a password with a slash is no port": {
			tool: "npm",
			env:  []string{"npm_config_registry=https://me:12/3@no.example.com"},
		},
		"pnpm's two formats": {
			tool: "pnpm",
			files: map[string]string{
				"config/pnpm/rc":          "registry=https://a.example.com\n",
				"config/pnpm/config.yaml": "registries:\n  '@b': https://b.example.com\n",
			},
			env:  []string{"XDG_CONFIG_HOME=~/config"},
			want: "a b",
		},
		"both Yarns": {
			tool: "yarn",
			files: map[string]string{
				".yarnrc": "registry \"https://a.example.com\"\n\"@b:registry\" \"https://b.example.com\"\n",
				".yarnrc.yml": "npmRegistryServer: '${UNSET:-https://c.example.com}'\n" +
					"npmScopes:\n  d:\n    npmRegistryServer: 'https://d.example.com'\n" +
					"    npmPublishRegistry: 'https://no.example.com'\n",
			},
			want: "a b c d",
		},
		"corepack": {tool: "corepack", env: []string{"COREPACK_NPM_REGISTRY=https://a.example.com"}, want: "a"},
		"Cargo's replacement and alternatives": {
			tool: "cargo",
			files: map[string]string{".cargo/config.toml": "[source.crates-io]\nreplace-with = 'a'\n" +
				"[source.a]\nregistry = 'sparse+https://a.example.com/'\n" +
				"[source.unused]\nregistry = 'https://no.example.com'\n" +
				"[registries]\nb = {index = 'https://b.example.com/git'}\nmy-c = {index = 'https://no.example.com'}\n"},
			env:  []string{"CARGO_REGISTRIES_MY_C_INDEX=sparse+https://c.example.com/"},
			want: "a b c",
		},
		"Maven's mirrors and profiles": {
			tool: "maven",
			files: map[string]string{".m2/settings.xml": `<?xml version="1.0" encoding="ISO-8859-1"?>
				<settings xmlns="http://no.example.com/SETTINGS"><mirrors>
				  <mirror><url> https://${env.HOST}/maven </url></mirror>
				  <!-- <mirror><url>https://no.example.com</url></mirror> -->
				  <mirror><url>http://no.example.com/</url><blocked>true</blocked></mirror>
				</mirrors><profiles><profile>
				  <properties><our.url>https://b.example.com</our.url></properties>
				  <repositories><repository><url>${our.url}/releases</url></repository></repositories>
				  <pluginRepositories>
				    <pluginRepository><url>https://c.example.com</url></pluginRepository>
				  </pluginRepositories>
				</profile></profiles></settings>`},
			env:  []string{"HOST=a.example.com"},
			want: "a b c",
		},
		"Gradle's init scripts": {
			tool: "gradle",
			files: map[string]string{
				".gradle/gradle.properties": "ours=https://c.example.com\n",
				".gradle/init.gradle": `def MIRROR = 'https://a.example.com/maven'
					allprojects { repositories {
					  all { if (it.url.toString().startsWith('https://no.example.com')) remove it }
					  maven { credentials { username 'me' }; url MIRROR }
					  // maven { url 'https://no.example.com' }
					  maven { url "${ours}/releases" }
					} }
					buildCache { remote(HttpBuildCache) { url = 'https://no.example.com' } }`,
				".gradle/init.d/m.gradle.kts": `maven("https://b.example.com")
					maven { url = uri("https://d.example.com") }`,
			},
			want: "a b c d",
		},
	} {
		var want []string
		for word := range strings.FieldsSeq(test.want) {
			host, port, _ := strings.Cut(word+":443", ":")
			want = append(want, host+".example.com:"+firstWord(port, ":"))
		}

		for saved, save := range map[string]func(string) string{
			"": func(content string) string { return content },
			", saved on Windows": func(content string) string {
				return "\ufeff" + strings.ReplaceAll(content, "\n", "\r\n")
			},
		} {
			t.Run(name+saved, func(t *testing.T) {
				m := newMachine(t)
				for path, content := range test.files {
					m.write(path, save(content))
				}
				for _, entry := range test.env {
					m.set(strings.ReplaceAll(entry, "~", m.home))
				}

				// The machine's own files, such as /etc/pip.conf, may name other hosts.
				got := slices.DeleteFunc(m.status(test.tool).Addresses, func(address string) bool {
					return !strings.Contains(address, "example.com") && !strings.HasPrefix(address, "me:")
				})
				if !slices.Equal(got, want) {
					t.Errorf("got %q, want %q", got, want)
				}
			})
		}
	}
}

func TestCorepackThatIsNotInUseOpensNothingBesideAMirror(t *testing.T) {
	m := newMachine(t)
	m.installScript("corepack", "")
	m.expect("corepack", Untried)

	m.write(".npmrc", "registry=https://mirror.example.com\n")
	m.expect("corepack", Absent)
}
