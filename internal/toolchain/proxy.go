package toolchain

import (
	"net/netip"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/proc"
)

// directHosts are the names of localhost. The rest of the loopback goes to the proxy, since a rule may name it.
const directHosts = "localhost,.localhost,127.0.0.1,0.0.0.0,::1"

const (
	nodeUsesProxy = "NODE_USE_ENV_PROXY=1"
	// firstQuietNode is the first version of Node.js that takes nodeUsesProxy without a warning.
	firstQuietNode = 24
)

// WithProxy returns an environment in which programs use the HTTP proxy at an address, whatever their own
// settings say, for every host but the loopback. It leaves to [WithRuntimeProxy] what cannot be done quietly.
//
// Where a tool has no variable that beats its settings and spares the loopback, [CopySettings] takes the proxy out
// of the settings.
func WithProxy(env []string, proxy netip.AddrPort) []string {
	url := "http://" + proxy.String()

	var assignments []string
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NPM_CONFIG_HTTPS_PROXY"} {
		assignments = append(assignments, inBothCases(name, url)...)
	}
	for _, name := range []string{"NO_PROXY", "NPM_CONFIG_NOPROXY"} {
		assignments = append(assignments, inBothCases(name, directHosts)...)
	}
	assignments = append(assignments,
		"pnpm_config_https_proxy="+url,
		"YARN_HTTP_PROXY="+url,
		"YARN_HTTPS_PROXY="+url,
		"CARGO_HTTP_PROXY="+url,
	)
	if nodeVersion() >= firstQuietNode {
		assignments = append(assignments, nodeUsesProxy)
	}
	// These would take the loopback to a proxy too, and mean nothing when they are empty.
	for _, name := range []string{"PIP_PROXY", "NPM_CONFIG_PROXY", "npm_config_proxy"} {
		if proc.Variable(env, name) != "" {
			assignments = append(assignments, name+"=")
		}
	}
	// npm and pnpm wait over a minute between their tries, and pnpm tries again even after a refusal.
	for _, name := range []string{"npm_config_fetch_retry_", "pnpm_config_fetch_retry_"} {
		if proc.Variable(env, name+"maxtimeout") == "" && proc.Variable(env, name+"mintimeout") == "" {
			assignments = append(assignments, name+"mintimeout=1000", name+"maxtimeout=4000")
		}
	}
	assignments = append(assignments, gitSetting(env, "http.proxy", url)...)

	options := jvmProxyOptions(proxy, mavenOptions, gradleOptions, "JAVA_OPTS")
	options = append(options,
		// Maven 3.9 and Maven 4 ignore the JVM's proxy unless they are told not to.
		assignment{name: mavenOptions, value: "-Daether.connector.http.useSystemProperties=true"},
		assignment{name: mavenOptions, value: "-Daether.transport.apache.useSystemProperties=true"},
	)
	return withOptions(proc.SetVariables(env, assignments...), options)
}

// WithRuntimeProxy adds to [WithProxy] every JVM, and not only those of build tools, and the fetch of Node.js 22.
// Each such process then prints a line about it on its standard error, so this is for commands that have a host to
// reach besides the registries.
func WithRuntimeProxy(env []string, proxy netip.AddrPort) []string {
	return withOptions(proc.SetVariables(env, nodeUsesProxy), jvmProxyOptions(proxy, allJVMOptions))
}

// nodeVersion returns the major version of the node on the PATH, from the headers that come with it, or else zero.
var nodeVersion = sync.OnceValue(func() int {
	node, err := exec.LookPath("node")
	if err != nil {
		return 0
	}
	prefix := filepath.Dir(filepath.Dir(paths.Real("", node)))
	header, _ := paths.ReadText(prefix+"/include/node/node_version.h", maxSettingsSize)
	_, definition, _ := strings.Cut(header, "#define NODE_MAJOR_VERSION ")
	digits, _, _ := strings.Cut(definition, "\n")
	version, _ := strconv.Atoi(digits)
	return version
})

func jvmProxyOptions(proxy netip.AddrPort, variables ...string) []assignment {
	host := proxy.Addr().String()
	port := strconv.Itoa(int(proxy.Port()))
	properties := []string{
		"-Dhttp.proxyHost=" + host,
		"-Dhttp.proxyPort=" + port,
		"-Dhttps.proxyHost=" + host,
		"-Dhttps.proxyPort=" + port,
		// The JVM adds the loopback's addresses to this list. A longer one would need a |, which scripts mangle.
		"-Dhttp.nonProxyHosts=localhost",
	}

	var options []assignment
	for _, variable := range variables {
		options = append(options, assignmentsTo(variable, properties)...)
	}
	return options
}

func assignmentsTo(name string, values []string) []assignment {
	assignments := make([]assignment, len(values))
	for i, value := range values {
		assignments[i] = assignment{name: name, value: value}
	}
	return assignments
}

// gitSetting returns the assignments that add a setting to those which the environment gives git.
func gitSetting(env []string, key, value string) []string {
	count, _ := strconv.Atoi(proc.Variable(env, "GIT_CONFIG_COUNT")) // An empty count is zero to git too.
	index := strconv.Itoa(count)
	return []string{
		"GIT_CONFIG_KEY_" + index + "=" + key,
		"GIT_CONFIG_VALUE_" + index + "=" + value,
		"GIT_CONFIG_COUNT=" + strconv.Itoa(count+1),
	}
}

// inBothCases assigns a variable under its upper-case and lower-case names, since programs differ in which they read.
func inBothCases(name, value string) []string {
	return []string{name + "=" + value, strings.ToLower(name) + "=" + value}
}
