//go:build linux

package toolchain

import (
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/proc"
)

// openFor opens the caches for a sandbox that can write only the workspace, and returns a command's variables too.
func openFor(workspace string) (writable, env []string) {
	inWorkspace := func(path string) bool { return paths.Within(workspace, path) }
	writable, environment := OpenCaches(Bounds{
		Workspaces: []string{workspace},
		IsOpen:     inWorkspace,
		MayChange:  inWorkspace,
		MayOpen:    func(string) bool { return true },
	})
	return writable, environment.Apply(os.Environ())
}

func TestCachesAreFoundWhereTheyWereMoved(t *testing.T) {
	tests := []struct{ variable, file, text, opened string }{
		{variable: "GOCACHE"},
		{variable: "NPM_CONFIG_CACHE"},
		{variable: "UV_CACHE_DIR"},
		{variable: "CARGO_TARGET_DIR"},
		{variable: "CARGO_HOME", opened: "/registry"},
		{variable: "GRADLE_USER_HOME", opened: "/caches"},
		{variable: "MAVEN_OPTS", text: "-Xmx1g -Dmaven.repo.local="},
		{file: ".config/go/env", text: "GOMODCACHE=$HOME/moved\r\n"},
		{file: ".npmrc", text: "; cache=/old\ncache = \"~/moved\"\n"},
		{file: ".npmrc", text: "store-dir=${HOME}/moved\n"},
		{file: ".config/pnpm/config.yaml", text: "storeDir: ~/moved\n"},
		{file: ".yarnrc", text: "cache-folder \"~/moved\"\n"},
		{file: ".yarnrc.yml", text: "globalFolder: ${HOME}/moved\n", opened: "/cache"},
		{file: ".config/pip/pip.conf", text: "[global]\ncache_dir: ~/moved\n"},
		{file: ".config/uv/uv.toml", text: "cache-dir = '~/moved' # here\n"},
		{file: ".cargo/config.toml", text: "[build]\ntarget-dir = '$HOME/moved'\n"},
		{file: ".m2/settings.xml", text: "<settings><localRepository>${user.home}/moved</localRepository></settings>"},
	}
	for _, test := range tests {
		t.Run(test.variable+test.file, func(t *testing.T) {
			home := newHome(t)
			if test.variable != "" {
				t.Setenv(test.variable, test.text+home+"/moved")
			} else {
				write(t, filepath.Join(home, test.file), strings.ReplaceAll(test.text, "$HOME", home))
			}
			if writable, _ := openFor(t.TempDir()); !slices.Contains(writable, home+"/moved"+test.opened) {
				t.Errorf("opened %q", writable)
			}
		})
	}
}

func TestGoSettingsMoveOnlyGoCaches(t *testing.T) {
	home := newHome(t)
	write(t, home+"/.config/go/env", "PIP_CACHE_DIR="+home+"/moved\nCARGO_HOME="+home+"/moved\n")
	openFor(t.TempDir())
	if paths.Exists(home + "/moved") {
		t.Error("the folder was made")
	}
}

func TestACacheOpensNothingElse(t *testing.T) {
	home := newHome(t)
	workspace := t.TempDir()
	t.Setenv("PATH", home+"/tools/bin")
	for link, target := range map[string]string{home + "/link": home, workspace + "/planted": home + "/documents"} {
		if err := os.Symlink(target, link); err != nil {
			t.Fatal(err)
		}
	}

	refused := []string{
		"/", home, filepath.Dir(home), home + "/link", home + "/.config", home + "/.config/pip", home + "/.local",
		home + "/.m2", home + "/.gradle", home + "/.cargo", home + "/tools", workspace + "/planted/cache",
	}
	for _, dir := range refused {
		t.Setenv("UV_CACHE_DIR", dir)
		writable, env := openFor(workspace)
		if slices.Contains(writable, paths.Real("", dir)) {
			t.Errorf("%s is opened", dir)
		}
		if spare := proc.Variable(env, "UV_CACHE_DIR"); !paths.Within(paths.Cache(), spare) {
			t.Errorf("in place of %s, uv is given %s", dir, spare)
		}
	}

	t.Setenv("CARGO_HOME", home)
	if writable, _ := openFor(workspace); slices.Contains(writable, home+"/git") {
		t.Error("~/git is opened")
	}
}

func TestSettingsThatCommandsCanWriteMoveNoCache(t *testing.T) {
	home := newHome(t)
	workspace := t.TempDir()
	write(t, workspace+"/npmrc", "cache=~/documents\n")
	t.Setenv("NPM_CONFIG_USERCONFIG", workspace+"/npmrc")
	if writable, _ := openFor(workspace); slices.Contains(writable, home+"/documents") {
		t.Errorf("opened %q", writable)
	}
}

func TestOnlyInstalledToolsGetFolders(t *testing.T) {
	home := newHome(t)
	workspace := t.TempDir()
	_, env := openFor(workspace)
	if made, _ := filepath.Glob(home + "/*/*"); !slices.Equal(made, []string{paths.Cache()}) {
		t.Errorf("with no tools, the home holds %q", made)
	}
	for _, variable := range []string{"UV_CACHE_DIR", "GRADLE_USER_HOME", "MAVEN_OPTS", "GOMODCACHE"} {
		if value := proc.Variable(env, variable); !strings.Contains(value, paths.Cache()) {
			t.Errorf("%s is %q", variable, value)
		}
	}

	write(t, workspace+"/gradlew", "")
	write(t, home+"/bin/uv", "")
	t.Setenv("PATH", home+"/bin")
	writable, env := openFor(workspace)
	if !slices.Contains(writable, home+"/.gradle/caches") || !slices.Contains(writable, home+"/.cache/uv") {
		t.Errorf("opened %q", writable)
	}
	if moved := proc.Variable(env, "UV_CACHE_DIR") + proc.Variable(env, "GRADLE_USER_HOME"); moved != "" {
		t.Errorf("an installed tool is sent to %s", moved)
	}
}

func TestInstalledProgramsAreUsedAndNotOpened(t *testing.T) {
	home := newHome(t)
	write(t, home+"/.cache/pre-commit/db.db", "rows")
	write(t, home+"/.cache/node/corepack/v1/pnpm/9.0.0/pnpm", "program")

	writable, env := openFor(t.TempDir())
	if want := []string{paths.Cache() + "/toolchains"}; !slices.Equal(writable, want) {
		t.Errorf("opened %q", writable)
	}
	rows, _ := os.ReadFile(proc.Variable(env, "PRE_COMMIT_HOME") + "/db.db")
	program, _ := os.ReadFile(proc.Variable(env, "COREPACK_HOME") + "/v1/pnpm/9.0.0/pnpm")
	if string(rows) != "rows" || string(program) != "program" {
		t.Errorf("the spare folders hold %q and %q", rows, program)
	}
}

func TestALinkInTheSpareFolderIsNotFollowed(t *testing.T) {
	home := newHome(t)
	outside := t.TempDir()
	_, env := openFor(t.TempDir())
	if err := os.Symlink(outside, proc.Variable(env, "PRE_COMMIT_HOME")); err != nil {
		t.Fatal(err)
	}

	write(t, home+"/.cache/pre-commit/db.db", "rows")
	openFor(t.TempDir())
	if entries, _ := os.ReadDir(outside); len(entries) > 0 {
		t.Errorf("wrote %v", entries)
	}
}

func TestTheUsersVariablesAreKept(t *testing.T) {
	newHome(t)
	_, environment := OpenCaches(Bounds{
		IsOpen:    func(string) bool { return false },
		MayChange: func(string) bool { return false },
		MayOpen:   func(string) bool { return true },
	})
	given := []string{"MAVEN_OPTS=-Xmx1g", "UV_CACHE_DIR=chosen", "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=user.name"}
	env := environment.Apply(WithProxy(given, netip.MustParseAddrPort("127.0.0.2:1")))

	for _, want := range []string{"UV_CACHE_DIR=chosen", "GIT_CONFIG_KEY_0=user.name", "GIT_CONFIG_COUNT=2"} {
		if !slices.Contains(env, want) {
			t.Errorf("no %s in %q", want, env)
		}
	}
	if options := proc.Variable(env, "MAVEN_OPTS"); !strings.HasPrefix(options, "-Xmx1g -Dhttp.proxyHost=127.0.0.2") {
		t.Errorf("MAVEN_OPTS is %q", options)
	}
	if options := proc.Variable(env, "JAVA_TOOL_OPTIONS"); options != "" {
		t.Errorf("every JVM would announce %q", options)
	}
}

func BenchmarkOpenCaches(b *testing.B) {
	b.Setenv("HOME", b.TempDir())
	workspace := b.TempDir()
	for b.Loop() {
		CopySettings(func(string) bool { return false }, true)
		openFor(workspace)
	}
}

func BenchmarkPrivateSettings(b *testing.B) {
	for b.Loop() {
		PrivateSettings()
	}
}
