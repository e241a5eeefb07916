package sandbox

import (
	"slices"
	"strings"
)

// fileSymptoms are what programs print, in lower case, when they are refused a file.
var fileSymptoms = []string{
	"permission denied", "operation not permitted", "read-only file system", "resource busy",
	"eacces", "eperm", "erofs",
}

// networkSymptoms are what programs print, in lower case, when they cannot reach a host.
var networkSymptoms = []string{
	"network is unreachable", "could not resolve", "couldn't connect", "failed to connect", "cannot connect",
	"connection refused", "name resolution", "no such host", "not known",
	"eai_again", "enetunreach", "enotfound", "econnrefused",
}

// LikelyRestriction says which restriction may have made a command fail, judging by its output, or nothing.
func (s *Spec) LikelyRestriction(output string) string {
	lower := strings.ToLower(output)
	switch {
	case containsAny(output, s.Hidden):
		return "the sandbox hides credentials and bamboo's own files"
	case containsAny(lower, fileSymptoms):
		return s.explainRefusal()
	case !s.Network && containsAny(lower, networkSymptoms):
		return "the sandbox has no network and cannot reach this machine's services"
	default:
		return ""
	}
}

// explainRefusal names the network as well as files, since a refused socket gives the same errors.
func (s *Spec) explainRefusal() string {
	writable := "the workspace (not .git/config or hooks), $TMPDIR and package caches"
	if s.ReadOnly {
		writable = "$TMPDIR and package caches"
	}

	explanation := "the sandbox allows writes only in " + writable
	if !s.Network {
		explanation += ", and has no network"
	}
	return explanation
}

func containsAny(output string, phrases []string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(output, phrase) })
}
