package sandbox

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestTheRemedyNamesWhatForbidsNamespaces(t *testing.T) {
	const (
		appArmor = "proc/sys/kernel/apparmor_restrict_unprivileged_userns"
		limit    = "proc/sys/user/max_user_namespaces"
		clone    = "proc/sys/kernel/unprivileged_userns_clone"
	)
	for name, test := range map[string]struct {
		files   map[string]string
		program string
		want    string
	}{
		"Ubuntu, from the deb": {
			files:   map[string]string{appArmor: "1\n", clone: "1\n", limit: "63000\n", shippedProfile: ""},
			program: "/usr/bin/bamboo",
			want:    "dpkg-reconfigure bamboo",
		},
		"Ubuntu, from elsewhere although the deb is there": {
			files:   map[string]string{appArmor: "1\n", shippedProfile: ""},
			program: "/home/me/go/bin/bamboo",
			want:    "apparmor_restrict_unprivileged_userns=0",
		},
		"a container on Ubuntu": {files: map[string]string{appArmor: "1\n", ".dockerenv": ""}, want: "--security-opt"},
		"a limit of none":       {files: map[string]string{limit: "0\n"}, want: "max_user_namespaces="},
		"Debian's switch":       {files: map[string]string{clone: "0\n"}, want: "unprivileged_userns_clone=1"},
		"a filter":              {files: map[string]string{"proc/self/status": "\nSeccomp:\t2\n"}, want: "seccomp"},
		"a kernel without them": {want: "CONFIG_USER_NS"},
		"no sign":               {files: map[string]string{appArmor: "0\n", "proc/self/ns/user": ""}, want: "unshare"},
	} {
		machine := fstest.MapFS{}
		for path, content := range test.files {
			machine[path] = &fstest.MapFile{Data: []byte(content)}
		}
		if got := namespaceRemedy(machine, test.program); !strings.Contains(got, test.want) {
			t.Errorf("%s: the remedy lacks %q: %s", name, test.want, got)
		}
	}
}
