package toolchain

import (
	"cmp"
	"crypto/rand"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
)

// OpenCaches returns the places that the tools must write, free of links, and the variables that they need. It creates
// the caches of the tools that are installed, since a confined command could not. Any other tool is sent to a spare
// folder in bamboo's cache, in case it turns up later.
func OpenCaches(bounds Bounds) (writable []string, env Environment) {
	o := newOpener(bounds)
	o.openGo()
	o.openCargo()
	o.openPython()
	o.openNPM()
	o.openPNPM()
	o.openYarn()
	o.openMaven()
	o.openGradle()
	o.sparePrograms()
	return o.writable, o.env
}

// opener collects what the tools need of a sandbox.
type opener struct {
	folders
	bounds Bounds
	// settings holds the text of each of the user's settings files that commands cannot have written.
	settings []settingsText
	// precious are the places that no cache may hold.
	precious []string
	// spare is bamboo's folder for the tools, or empty if there can be none.
	spare string

	writable []string
	env      Environment
}

type settingsText struct {
	settingsFile
	text string
}

func newOpener(bounds Bounds) *opener {
	o := &opener{folders: userFolders(), bounds: bounds, env: Environment{runID: rand.Text()[:10]}}

	for _, dir := range []string{o.home, cmp.Or(accountHome(), o.home), o.config, o.data, o.cache} {
		o.precious = append(o.precious, paths.Real("", dir))
	}
	home := paths.Real("", o.home)
	for _, name := range []string{".local/bin", ".cargo/bin", ".gradle/init.d", "go/bin", ".local/share/pnpm/global"} {
		o.precious = append(o.precious, filepath.Join(home, name))
	}

	for _, file := range o.settingsFiles() {
		o.precious = append(o.precious, file.path, strings.Replace(file.path, o.home, home, 1))
		if text, err := file.read(); err == nil && !bounds.MayChange(paths.Real("", file.path)) {
			o.settings = append(o.settings, settingsText{settingsFile: file, text: text})
		}
	}

	spare := filepath.Join(paths.Cache(), "toolchains")
	if o.openFolder(spare, 0o700) {
		o.spare = spare
	}
	return o
}

// setting returns a value from a tool's settings, with ~ and variables expanded.
func (o *opener) setting(owner tool, name string) string { return expand(o.rawSetting(owner, name)) }

func (o *opener) rawSetting(owner tool, name string) string {
	lastWord := name[strings.LastIndexAny(name, ".-")+1:]
	for _, file := range slices.Backward(o.settings) {
		if file.tool != owner || !strings.Contains(file.text, lastWord) {
			continue
		}
		if value := file.format.lookup(file.text, name); value != "" {
			return value
		}
	}
	return ""
}

// expand replaces a leading ~, and variables as npm, Yarn and Maven write them.
func expand(value string) string {
	if value == "~" || strings.HasPrefix(value, "~/") {
		value = paths.Home() + value[1:]
	}
	return os.Expand(value, func(name string) string { return os.Getenv(strings.TrimPrefix(name, "env.")) })
}

// open makes a cache writable and returns its folder. If it is not opened, open returns nothing, and sends the tool to
// a spare folder.
func (o *opener) open(c cache) string {
	dir := cmp.Or(expand(c.moved), c.usual)
	if !filepath.IsAbs(dir) {
		return dir // There is none, or it is in the project, or the value is a word such as "off".
	}

	isWanted := c.moved != "" || paths.Exists(dir) || o.isInstalled(c)
	if isWanted && o.openParts(dir, c) {
		return dir
	}
	if c.variable != "" {
		o.useSpare(c.variable)
	}
	return ""
}

func (o *opener) isInstalled(c cache) bool {
	isOnPath := func(program string) bool {
		_, err := exec.LookPath(program)
		return err == nil
	}
	hasWrapper := func(workspace string) bool {
		return c.wrapper != "" && paths.Exists(filepath.Join(workspace, c.wrapper))
	}
	return slices.ContainsFunc(c.programs, isOnPath) || slices.ContainsFunc(o.bounds.Workspaces, hasWrapper)
}

// openParts reports whether it has opened any of the cache.
func (o *opener) openParts(dir string, c cache) bool {
	if len(c.parts) == 0 {
		return o.openFolder(dir, 0o777)
	}
	if paths.Within(paths.Real("", dir), paths.Real("", o.home)) {
		return false // A folder such as ~/git is no cache.
	}

	opened := false
	for _, part := range c.parts {
		if o.openFolder(filepath.Join(dir, part), 0o777) {
			opened = true
		}
	}
	if opened {
		for _, lock := range c.locks {
			o.openLock(filepath.Join(paths.Real("", dir), lock))
		}
	}
	return opened
}

// openFolder creates a folder if need be, and makes it writable. It reports false if it cannot, or must not.
func (o *opener) openFolder(dir string, mode os.FileMode) bool {
	resolved := paths.Real("", dir)
	if o.bounds.IsOpen(resolved) {
		return true
	}
	if o.holdsMoreThanCache(resolved) || o.mayBePlanted(dir) || !o.bounds.MayOpen(resolved) {
		return false
	}
	if err := os.MkdirAll(resolved, mode); err != nil {
		return false
	}
	o.writable = append(o.writable, resolved)
	return true
}

func (o *opener) openLock(path string) {
	if o.bounds.IsOpen(path) {
		return
	}
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o666); err == nil {
		_ = file.Close()
	}
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
		o.writable = append(o.writable, path)
	}
}

// holdsMoreThanCache reports whether a folder holds the home folder, settings or the user's programs. A folder of
// programs that lies deep inside it does not count, since npx and go put parts of their caches on the PATH.
func (o *opener) holdsMoreThanCache(dir string) bool {
	for _, entry := range filepath.SplitList(os.Getenv("PATH")) {
		if entry = filepath.Clean(entry); entry == dir || entry == filepath.Join(dir, "bin") {
			return true
		}
	}
	return slices.ContainsFunc(o.precious, func(place string) bool { return paths.Within(dir, place) })
}

// mayBePlanted reports whether a path leads through a link that an earlier command could have made.
func (o *opener) mayBePlanted(path string) bool {
	for path = filepath.Clean(path); path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Readlink(path); err == nil && o.bounds.MayChange(paths.Real("", filepath.Dir(path))) {
			return true
		}
	}
	return false
}

// spareFolder returns the path of a spare folder, which the tool will create, or nothing if there can be none.
func (o *opener) spareFolder(name string) string {
	if o.spare == "" {
		return ""
	}
	return filepath.Join(o.spare, name)
}

// useSpare points a variable at the spare folder of its name, and returns that as [opener.spareFolder] does.
func (o *opener) useSpare(variable string) string {
	dir := o.spareFolder(strings.ToLower(variable))
	if dir == "" {
		return ""
	}
	o.env.set(variable, dir)
	if upper := strings.ToUpper(variable); os.Getenv(upper) != "" {
		o.env.set(upper, dir)
	}
	return dir
}
