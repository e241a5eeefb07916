package registry

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
)

func gradleHome(s *settings) string {
	return s.place("GRADLE_USER_HOME", ".gradle")
}

// gradleInitScripts lists the scripts that Gradle runs before every build, from a folder of its.
func gradleInitScripts(dir string) []string {
	scripts := []string{dir + "/init.gradle", dir + "/init.gradle.kts"}
	for _, pattern := range []string{"*.gradle", "*.gradle.kts"} {
		matches, _ := filepath.Glob(paths.EscapeGlob(dir) + "/init.d/" + pattern)
		scripts = append(scripts, matches...)
	}
	return scripts
}

// readGradle finds the repositories that init scripts declare plainly. The scripts are programs, so the
// probe asks Gradle for the rest.
func readGradle(s *settings) {
	properties := assignments(s.file(gradleHome(s) + "/gradle.properties"))
	scripts := gradleInitScripts(gradleHome(s))
	if root := installation(s.path); root != "" {
		scripts = append(scripts, gradleInitScripts(root)...)
	}
	for _, path := range scripts {
		if script := s.file(path); script != "" {
			addGradleRepositories(s, script, properties)
		}
	}
}

func addGradleRepositories(s *settings, script string, properties map[string]string) {
	const (
		quoted  = `"[^"\n]*"|'[^'\n]*'`
		comment = `//[^\n]*|/\*(?s:.*?)\*/`
		// As in `maven("URL")`, `maven { url = uri("URL") }` and `ivy { credentials { ... }; url NAME }`.
		repository = `\b(?:maven|ivy)\s*(?:\(\s*(?:url\b)?|\{(?:[^{}]|\{[^{}]*\})*?\b(?:url|setUrl)\b)` +
			`[\s=(]*(?:uri\s*\(\s*)?(` + quoted + `|\w+)`
		constant = `(\w+)\s*=\s*(` + quoted + `)`
	)
	script = regexp.MustCompile(quoted+"|"+comment).ReplaceAllStringFunc(script, func(match string) string {
		if strings.HasPrefix(match, "/") {
			return " "
		}
		return match
	})

	constants := map[string]string{}
	for _, match := range regexp.MustCompile(constant).FindAllStringSubmatch(script, -1) {
		constants[match[1]] = unquote(match[2])
	}
	valueOf := func(name string) string { return cmp.Or(constants[name], properties[name]) }
	for _, match := range regexp.MustCompile(repository).FindAllStringSubmatch(script, -1) {
		s.add(os.Expand(cmp.Or(valueOf(match[1]), unquote(match[1])), valueOf))
	}
}

// gradleBuild downloads a library from Central and a plugin from the portal, or from what init scripts have put
// in their place, and prints all the repositories that those have added. It applies no plugin.
const gradleBuild = `
def wanted = [central: 'org.hamcrest:hamcrest-core:1.3', portal: 'org.gradle.toolchains:foojay-resolver:0.8.0']
def show = { repositories ->
    repositories.findAll { it.hasProperty('url') }.each { println "repository ${it.url}" }
}
include 'central', 'portal'
gradle.beforeProject { project ->
    if (project.name == 'central') project.repositories.mavenCentral()
    if (project.name == 'portal') project.repositories.gradlePluginPortal()
}
gradle.projectsEvaluated {
    show(settings.pluginManagement.repositories)
    if (settings.hasProperty('dependencyResolutionManagement')) show(dependencyResolutionManagement.repositories)
    gradle.rootProject.subprojects.each { project ->
        show(project.repositories + project.buildscript.repositories)
        def files = project.configurations.create('probe') { transitive = false }
        project.dependencies.add('probe', wanted[project.name])
        project.tasks.create('probe') { doLast { files.resolve() } }
    }
}
`

func fetchWithGradle(ctx context.Context, p *probe) error {
	// Gradle's home holds both its caches and its settings.
	home := gradleHome(p.settings)
	for _, script := range gradleInitScripts(home) {
		if err := p.link(script, "home/"+paths.Show(home, script)); err != nil {
			return err
		}
	}
	err := p.write(map[string]string{
		"home/gradle.properties": p.file(home+"/gradle.properties") + gradleProperties(p.proxy),
		"settings.gradle":        gradleBuild,
		"central/build.gradle":   "",
		"portal/build.gradle":    "",
	})
	if err != nil {
		return err
	}

	p.set("GRADLE_USER_HOME="+p.in("home"), "GRADLE_RO_DEP_CACHE=")
	p.set("GRADLE_OPTS=" + p.variable("GRADLE_OPTS") + " " + quickJava)
	setJavaTemp(p)
	output, err := p.run(ctx, p.path, "--project-dir", p.folder, "--no-daemon", "--no-scan", "--no-build-cache",
		"--quiet", "--continue", "probe")
	for line := range strings.Lines(output) {
		if location, found := strings.CutPrefix(line, "repository "); found {
			p.noteURLs(location)
		}
	}
	return err
}

// gradleProperties returns lines to follow the user's own, which they override.
func gradleProperties(proxy *url.URL) string {
	lines := []string{
		"",
		"org.gradle.jvmargs=" + quickJava,
		"org.gradle.configuration-cache=false",
		"org.gradle.unsafe.isolated-projects=false",
		"org.gradle.vfs.watch=false",
		"systemProp.org.gradle.internal.repository.max.tentatives=1",
	}
	password, _ := proxy.User.Password()
	for _, prefix := range []string{"systemProp.http.", "systemProp.https."} {
		lines = append(lines,
			prefix+"proxyHost="+proxy.Hostname(),
			prefix+"proxyPort="+proxy.Port(),
			prefix+"proxyUser="+proxy.User.Username(),
			prefix+"proxyPassword="+password,
			prefix+"nonProxyHosts=",
		)
	}
	return strings.Join(append(lines, ""), "\n")
}
