package toolchain

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"github.com/bamboo/bamboo/internal/paths"
)

// tool names a package tool, or several that read the same settings.
type tool string

const (
	toolCargo  tool = "cargo"
	toolCurl   tool = "curl"
	toolGem    tool = "gem"
	toolGo     tool = "go"
	toolGradle tool = "gradle"
	toolMaven  tool = "maven"
	toolNPM    tool = "npm"
	toolPip    tool = "pip"
	toolPNPM   tool = "pnpm"
	toolUV     tool = "uv"
	toolYarn   tool = "yarn"
	// toolNone is for a file that no tool will read here, which may hold credentials all the same.
	toolNone tool = ""
)

// settingsFile is a place where a tool looks for the user's settings.
type settingsFile struct {
	tool   tool
	path   string
	format format
}

// settingsFiles lists the places whether or not they exist. Of a tool's files, a later one beats an earlier one.
func (f folders) settingsFiles() []settingsFile {
	var files []settingsFile
	add := func(owner tool, syntax format, places ...string) {
		for _, path := range places {
			isListed := slices.ContainsFunc(files, func(file settingsFile) bool { return file.path == path })
			if filepath.IsAbs(path) && !isListed {
				files = append(files, settingsFile{tool: owner, path: path, format: syntax})
			}
		}
	}
	assignments := lineFormat{separators: "=", onlyAssignments: true}
	yamlFormat := treeFormat{unmarshal: yaml.Unmarshal, marshal: yaml.Marshal}
	tomlFormat := treeFormat{unmarshal: toml.Unmarshal, marshal: toml.Marshal}

	add(toolNPM, assignments, cmp.Or(npmVariable("userconfig"), f.home+"/.npmrc"))
	add(toolNone, assignments, f.home+"/.npmrc")
	add(toolPNPM, assignments, f.pnpmConfig()+"/rc", f.pnpmConfig()+"/auth.ini")
	add(toolPNPM, yamlFormat, f.pnpmConfig()+"/config.yaml")
	add(toolYarn, lineFormat{separators: " \t"}, f.home+"/.yarnrc")
	add(toolYarn, yamlFormat, f.home+"/.yarnrc.yml")

	add(toolPip, lineFormat{separators: "=:"}, "/etc/xdg/pip/pip.conf", "/etc/pip.conf", f.home+"/.pip/pip.conf",
		f.config+"/pip/pip.conf", f.nativeConfig+"/pip/pip.conf", os.Getenv("PIP_CONFIG_FILE"))
	add(toolUV, tomlFormat, "/etc/uv/uv.toml", f.config+"/uv/uv.toml", os.Getenv("UV_CONFIG_FILE"))

	add(toolGo, assignments, cmp.Or(os.Getenv("GOENV"), f.nativeConfig+"/go/env"))
	add(toolCargo, tomlFormat, f.cargoFolder()+"/config.toml", f.cargoFolder()+"/config")

	mavenHome, _ := f.mavenHome()
	gradleFolder, _ := f.gradleFolder()
	add(toolMaven, mavenFormat{}, mavenHome+"/.m2/settings.xml")
	add(toolGradle, propertiesFormat{}, gradleFolder+"/gradle.properties")
	for _, home := range []string{mavenHome, f.home, cmp.Or(accountHome(), f.home)} {
		add(toolNone, mavenFormat{}, home+"/.m2/settings.xml", home+"/.m2/settings-security.xml")
		add(toolNone, propertiesFormat{}, home+"/.gradle/gradle.properties")
	}

	add(toolGem, yamlFormat, f.home+"/.gemrc")
	add(toolCurl, lineFormat{separators: "=: \t"}, f.home+"/.curlrc", f.config+"/curlrc")
	return files
}

func (f folders) cargoFolder() string { return cmp.Or(os.Getenv("CARGO_HOME"), f.home+"/.cargo") }

func (f folders) pnpmConfig() string {
	if runtime.GOOS == "darwin" && os.Getenv("XDG_CONFIG_HOME") == "" {
		return f.home + "/Library/Preferences/pnpm"
	}
	return f.config + "/pnpm"
}

// npmVariable returns the variable that stands for one of npm's settings, in either case.
func npmVariable(setting string) string { return eitherCase("npm_config_" + setting) }

func eitherCase(variable string) string {
	return cmp.Or(os.Getenv(variable), os.Getenv(strings.ToUpper(variable)))
}

// read returns the text of the file. It fails with [fs.ErrNotExist] for all that commands could not read as a file.
func (s settingsFile) read() (string, error) {
	if info, err := os.Stat(s.path); err != nil || !info.Mode().IsRegular() {
		return "", fs.ErrNotExist
	}
	text, err := paths.ReadText(s.path, maxSettingsSize)
	if errors.Is(err, fs.ErrPermission) {
		return "", fs.ErrNotExist
	}
	return text, err
}

// isPrivate reports whether the file holds credentials, given its text.
func (s settingsFile) isPrivate(text string) bool {
	switch {
	case s.tool == toolCurl:
		return false // Any of curl's options can carry one, so its settings are copied only for their proxy.
	case filepath.Base(s.path) == "settings-security.xml":
		return true
	}
	return holdsCredentials(text)
}

// PrivateSettings lists the user's settings files that hold credentials, or that might and cannot be checked.
func PrivateSettings() []string {
	f := userFolders()
	var private []string
	for _, path := range []string{f.cargoFolder() + "/credentials.toml", f.cargoFolder() + "/credentials"} {
		if filepath.IsAbs(path) && paths.Exists(path) {
			private = append(private, path)
		}
	}
	for _, file := range f.settingsFiles() {
		text, err := file.read()
		if !errors.Is(err, fs.ErrNotExist) && (err != nil || file.isPrivate(text)) {
			private = append(private, file.path)
		}
	}
	return private
}
