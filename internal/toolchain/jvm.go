package toolchain

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/proc"
)

// The variables that hold options for a JVM. Every JVM reads the last one, and says so on its standard error.
const (
	mavenOptions  = "MAVEN_OPTS"
	gradleOptions = "GRADLE_OPTS"
	allJVMOptions = "JAVA_TOOL_OPTIONS"
)

// jvmOptions returns the options that keep the builds of a run to themselves, for a command with this environment.
func jvmOptions(env []string, runID string) []assignment {
	temp := filepath.Clean(cmp.Or(proc.Variable(env, "TMPDIR"), "/tmp"))
	daemonRegistry := filepath.Join(temp, "bamboo-gradle-"+runID)

	// A daemon that `gradle --daemon` starts all the same is in no registry but the run's, and soon stops.
	options := []assignment{
		{name: gradleOptions, value: "-Dorg.gradle.daemon=false"},
		{name: gradleOptions, value: "-Dorg.gradle.daemon.registry.base=" + daemonRegistry},
		{name: gradleOptions, value: "-Dorg.gradle.daemon.idletimeout=1000"},
		{name: gradleOptions, value: "-Dorg.gradle.project.kotlin.compiler.execution.strategy=in-process"},
		{name: mavenOptions, value: "-Dkotlin.compiler.daemon=false"},
	}

	// On Linux the JVM ignores TMPDIR, and /tmp is read-only when that names another folder.
	if runtime.GOOS == "linux" && temp != "/tmp" && !strings.Contains(proc.Variable(env, allJVMOptions), "io.tmpdir=") {
		options = append(options, assignment{name: allJVMOptions, value: "-Djava.io.tmpdir=" + temp})
	}
	return options
}

// jvmProperty returns the value that the last -D option for a property gives it, in the variables in turn.
func jvmProperty(property string, variables ...string) string {
	var value string
	for _, variable := range variables {
		for option := range strings.FieldsSeq(os.Getenv(variable)) {
			if given, ok := strings.CutPrefix(strings.Trim(option, `"'`), "-D"+property+"="); ok {
				value = strings.Trim(given, `"'`)
			}
		}
	}
	return value
}

// jvmHome returns the home folder in which a build tool is to look for its folder, and whether it must be told so.
// The JVM takes the home from the user database, and not from HOME. Where the two differ, as in many containers, the
// JVM's choice stands only if the tool has been used there.
func (f folders) jvmHome(folder, optionsVariable string) (home string, mustBeTold bool) {
	if given := jvmProperty("user.home", allJVMOptions, optionsVariable, "_JAVA_OPTIONS"); given != "" {
		return given, false
	}
	account := accountHome()
	if account == f.home || account != "" && paths.Exists(filepath.Join(account, folder)) {
		return account, false
	}
	return f.home, true
}

// mavenHome returns the home folder that holds Maven's .m2.
func (f folders) mavenHome() (home string, mustBeTold bool) {
	return f.jvmHome(".m2", mavenOptions)
}

// gradleFolder returns Gradle's user home.
func (f folders) gradleFolder() (dir string, mustBeTold bool) {
	if given := cmp.Or(jvmProperty("gradle.user.home", gradleOptions), os.Getenv("GRADLE_USER_HOME")); given != "" {
		return given, false
	}
	home, mustBeTold := f.jvmHome(".gradle", gradleOptions)
	return home + "/.gradle", mustBeTold
}
