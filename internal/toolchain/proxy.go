// Package toolchain knows the habits of package tools: where they keep things, and how they are told of a proxy.
package toolchain

import (
	"net/netip"
	"strings"

	"github.com/bamboo/bamboo/internal/proc"
)

// WithProxy returns an environment in which programs use the HTTP proxy at an address, whatever their own
// settings say, for every host but the loopback.
func WithProxy(env []string, proxy netip.AddrPort) []string {
	var assignments []string
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"} {
		assignments = append(assignments, inBothCases(name, "http://"+proxy.String())...)
	}
	assignments = append(assignments, inBothCases("NO_PROXY", "localhost,127.0.0.1,::1")...)
	return proc.SetVariables(env, assignments...)
}

// inBothCases assigns a variable under its upper-case and lower-case names, since programs differ in which they read.
func inBothCases(name, value string) []string {
	return []string{name + "=" + value, strings.ToLower(name) + "=" + value}
}
