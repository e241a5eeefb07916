package sandbox

import (
	"slices"
	"strings"
	"testing"
)

// This checks the text of the profile only. Seatbelt itself runs only on macOS.
func TestSeatbeltProfile(t *testing.T) {
	const odd = `/src/a") (allow default) ("`
	args := seatbelt(&Spec{Workspaces: []string{odd}, Temp: "/scratch", Hidden: []string{odd + "/keys"}})
	profile := args[len(args)-2]
	if strings.Contains(profile, "allow default") || !slices.Contains(args, "P1="+odd) || strings.Contains(profile, "network*") {
		t.Errorf("%q", args)
	}
	if strings.Index(profile, "(deny file-read*") < strings.LastIndex(profile, "(allow file-write*") {
		t.Error("a hidden place must be denied after its workspace is allowed")
	}
}
