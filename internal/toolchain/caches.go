package toolchain

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
)

// cache is a folder in which a tool keeps downloads or builds.
type cache struct {
	// moved is where a variable or a setting has put the folder, and usual is where it is otherwise.
	moved string
	usual string
	// parts are the folders to open in one that also holds settings or programs. Without any, all of it is opened.
	parts []string
	// locks are files beside the parts, which the tool must be able to write.
	locks []string

	// A missing folder is created if one of the programs is on the PATH, or a workspace has the wrapper script.
	programs []string
	wrapper  string

	// variable, if there is one, sends the tool to a folder of bamboo's when its own is not opened.
	variable string
}

func (o *opener) openGo() {
	setting := func(name string) string { return cmp.Or(os.Getenv(name), o.setting(toolGo, name)) }
	programs := []string{"go"}
	builds := o.nativeCache + "/go-build"
	gopath, _, _ := strings.Cut(cmp.Or(setting("GOPATH"), o.home+"/go"), string(filepath.ListSeparator))

	o.open(cache{moved: setting("GOCACHE"), usual: builds, programs: programs, variable: "GOCACHE"})
	o.open(cache{moved: setting("GOMODCACHE"), usual: gopath + "/pkg/mod", programs: programs, variable: "GOMODCACHE"})
	o.open(cache{usual: gopath + "/pkg/sumdb", programs: programs, variable: "GOPATH"})
	o.open(cache{moved: os.Getenv("GOPLSCACHE"), usual: o.nativeCache + "/gopls", variable: "GOPLSCACHE"})
}

func (o *opener) openCargo() {
	o.open(cache{
		moved:    os.Getenv("CARGO_HOME"),
		usual:    o.home + "/.cargo",
		parts:    []string{"registry", "git"},
		locks:    []string{".package-cache", ".package-cache-mutate", ".global-cache"},
		programs: []string{"cargo"},
		variable: "CARGO_HOME",
	})

	target := cmp.Or(os.Getenv("CARGO_TARGET_DIR"), os.Getenv("CARGO_BUILD_TARGET_DIR"),
		o.setting(toolCargo, "build.target-dir"))
	o.open(cache{moved: target, variable: "CARGO_TARGET_DIR"})
}

func (o *opener) openPython() {
	o.open(cache{
		moved:    cmp.Or(os.Getenv("PIP_CACHE_DIR"), o.setting(toolPip, "cache-dir")),
		usual:    o.nativeCache + "/pip",
		programs: []string{"pip3", "pip"},
		variable: "PIP_CACHE_DIR",
	})
	o.open(cache{
		moved:    cmp.Or(os.Getenv("UV_CACHE_DIR"), o.setting(toolUV, "cache-dir")),
		usual:    o.cache + "/uv",
		programs: []string{"uv"},
		variable: "UV_CACHE_DIR",
	})
	// No link can cross from the cache's mount to the workspace's, and uv warns each time that it tries.
	if runtime.GOOS == "linux" && o.setting(toolUV, "link-mode") == "" {
		o.env.setDefault("UV_LINK_MODE", "copy")
	}
}

func (o *opener) openNPM() {
	moved := cmp.Or(npmVariable("cache"), o.setting(toolNPM, "cache"))
	o.open(cache{moved: moved, usual: o.home + "/.npm", programs: []string{"npm"}, variable: "npm_config_cache"})
}

func (o *opener) openPNPM() {
	setting := func(name, yamlName string) string {
		variable := strings.ReplaceAll(name, "-", "_")
		return cmp.Or(eitherCase("pnpm_config_"+variable), npmVariable(variable),
			o.setting(toolPNPM, yamlName), o.setting(toolNPM, name), o.setting(toolPNPM, name))
	}
	programs := []string{"pnpm"}
	o.open(cache{
		moved:    setting("cache-dir", "cacheDir"),
		usual:    o.nativeCache + "/pnpm",
		programs: programs,
		variable: "pnpm_config_cache_dir",
	})

	home := o.data + "/pnpm"
	if runtime.GOOS == "darwin" && os.Getenv("XDG_DATA_HOME") == "" {
		home = o.home + "/Library/pnpm"
	}
	home = cmp.Or(os.Getenv("PNPM_HOME"), home)
	store := o.open(cache{moved: setting("store-dir", "storeDir"), usual: home + "/store", programs: programs})
	if store == "" {
		home = o.useSpare("PNPM_HOME")
		store = filepath.Join(home, "store")
	}
	// Left to itself, pnpm sees that it cannot link to the store, and starts another in the project.
	if filepath.IsAbs(store) && !o.projectHasStore() {
		o.env.set("pnpm_config_store_dir", store)
	}

	// pnpm 10 keeps here the versions of itself that projects ask for, and the user's own if it has installed itself.
	if program, err := exec.LookPath("pnpm"); err == nil && !paths.Within(filepath.Clean(home), program) {
		o.open(cache{usual: home + "/.tools", programs: programs})
	}
	// Later versions keep them with the global packages, which are on the user's PATH.
	if !o.bounds.IsOpen(paths.Real("", home+"/global")) && o.spare != "" {
		o.env.set("pnpm_config_global_dir", o.spareFolder("pnpm/global"))
	}
}

// projectHasStore reports whether a workspace says where pnpm's store is.
func (o *opener) projectHasStore() bool {
	for _, workspace := range o.bounds.Workspaces {
		text, _ := paths.ReadText(workspace+"/pnpm-workspace.yaml", maxSettingsSize)
		if strings.Contains(text, "storeDir") {
			return true
		}
	}
	return false
}

func (o *opener) openYarn() {
	programs := []string{"yarn"}

	classicCache := o.nativeCache + "/yarn"
	switch {
	case runtime.GOOS == "darwin":
		classicCache = o.nativeCache + "/Yarn"
	case os.Getuid() == 0 && os.Getenv("XDG_CACHE_HOME") == "":
		classicCache = "/usr/local/share/.cache/yarn"
	}
	// Yarn 1 falls back on the temp folder by itself. Its variable would also move a later Yarn's cache out of
	// a project.
	moved := cmp.Or(os.Getenv("YARN_CACHE_FOLDER"), o.setting(toolYarn, "cache-folder"))
	o.open(cache{moved: moved, usual: classicCache, programs: programs})
	o.open(cache{moved: o.setting(toolYarn, "cacheFolder")})

	globalFolder := o.home + "/.yarn/berry"
	if os.Getenv("XDG_DATA_HOME") != "" {
		globalFolder = o.data + "/yarn/berry"
	}
	o.open(cache{
		moved:    cmp.Or(os.Getenv("YARN_GLOBAL_FOLDER"), o.setting(toolYarn, "globalFolder")),
		usual:    globalFolder,
		parts:    []string{"cache", "metadata", "index", "store"},
		programs: programs,
		variable: "YARN_GLOBAL_FOLDER",
	})
}

func (o *opener) openMaven() {
	const localRepository = "maven.repo.local"
	home, mustBeTold := o.mavenHome()
	if mustBeTold {
		o.env.addOption(mavenOptions, "-Duser.home="+home)
	}

	moved := strings.ReplaceAll(o.rawSetting(toolMaven, "localRepository"), "${user.home}", home)
	repository := o.open(cache{
		moved:    cmp.Or(jvmProperty(localRepository, allJVMOptions, mavenOptions, "MAVEN_ARGS"), expand(moved)),
		usual:    home + "/.m2/repository",
		programs: []string{"mvn"},
		wrapper:  "mvnw",
	})
	if repository == "" {
		repository = o.spareFolder("maven-repository")
	}
	// A repository that is named from the home folder must stay where it is if Maven is later told of another home.
	if filepath.IsAbs(repository) && repository != home+"/.m2/repository" {
		o.env.addOption(mavenOptions, "-D"+localRepository+"="+repository)
	}
	if home != o.home {
		o.open(cache{usual: o.home + "/.m2/repository"})
	}

	wrapperHome := cmp.Or(os.Getenv("MAVEN_USER_HOME"), o.home+"/.m2")
	o.open(cache{usual: wrapperHome + "/wrapper", wrapper: "mvnw", variable: "MAVEN_USER_HOME"})
}

func (o *opener) openGradle() {
	dir, mustBeTold := o.gradleFolder()
	if mustBeTold {
		o.env.set("GRADLE_USER_HOME", dir)
	}

	// The daemons' registry is not among the parts. Through it a command could reach the user's daemon, or pose as one.
	parts := []string{"caches", "native", "notifications", "workers", "wrapper", "kotlin-profile", ".tmp"}
	gradle := cache{
		usual:    dir,
		parts:    parts,
		programs: []string{"gradle"},
		wrapper:  "gradlew",
		variable: "GRADLE_USER_HOME",
	}
	if os.Getenv("GRADLE_USER_HOME") != "" {
		gradle.moved = dir
	}
	o.open(gradle)
	if dir != o.home+"/.gradle" {
		o.open(cache{usual: o.home + "/.gradle", parts: parts})
	}
}
