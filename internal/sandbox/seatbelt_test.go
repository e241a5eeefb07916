package sandbox

import (
	"slices"
	"strings"
	"testing"
)

// This checks the text of the profile only. Seatbelt itself runs only on macOS.
func TestSeatbeltProfile(t *testing.T) {
	const odd = `/src/a") (allow default) ("`
	args := seatbeltArgs(&Spec{Workspaces: []string{odd}, Temp: "/scratch", Hidden: []string{odd + "/keys"}})
	profile := args[len(args)-2]

	if strings.Contains(profile, "allow default") || !slices.Contains(args, "P2="+odd) {
		t.Errorf("a path must be a parameter, and no part of the profile: %q", args)
	}
	if strings.Contains(profile, "network*") {
		t.Errorf("the network is allowed: %s", profile)
	}
	if strings.Index(profile, "(deny file-read*") < strings.LastIndex(profile, "(allow file-write*") {
		t.Error("a hidden place must be denied after its workspace is allowed")
	}
}

func TestSeatbeltOpensTheSharedTempFolderAndCertificates(t *testing.T) {
	const workspace = sharedTemp + "/project"
	args := seatbeltArgs(&Spec{Workspaces: []string{workspace}, ReadOnly: true, Temp: "/scratch", Network: true})
	profile := args[len(args)-2]

	if !slices.Contains(args, "P1="+sharedTemp) ||
		!strings.Contains(profile, `(allow file-write* (subpath (param "P1`) {
		t.Errorf("/tmp is closed: %q", args)
	}
	if !slices.Contains(args, "P2="+workspace) || !strings.Contains(profile, `(deny file-write* (subpath (param "P2`) {
		t.Errorf("a read-only workspace in /tmp can be written: %q", args)
	}
	if !strings.Contains(profile, "com.apple.SecurityServer") {
		t.Errorf("certificates cannot be checked: %s", profile)
	}
}
