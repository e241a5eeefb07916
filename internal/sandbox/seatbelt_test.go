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

	if strings.Contains(profile, "allow default") || !slices.Contains(args, "P1="+odd) {
		t.Errorf("a path must be a parameter, and no part of the profile: %q", args)
	}
	if strings.Contains(profile, "network*") {
		t.Errorf("the network is allowed: %s", profile)
	}
	if strings.Index(profile, "(deny file-read*") < strings.LastIndex(profile, "(allow file-write*") {
		t.Error("a hidden place must be denied after its workspace is allowed")
	}
}
