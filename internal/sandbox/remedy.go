package sandbox

import (
	"io/fs"
	"os"
	"runtime"
	"strings"
)

// shippedProfile is where the deb puts its AppArmor profile, from the root of the file system.
const shippedProfile = "usr/share/bamboo/apparmor/bamboo"

// NamespaceRemedy says in one sentence how to get user namespaces on this machine, for when the sandbox has
// none. It is empty on systems other than Linux.
func NamespaceRemedy() string {
	if runtime.GOOS != "linux" {
		return ""
	}
	program, _ := os.Executable() // Without it, the advice is that for a program in any place.
	return namespaceRemedy(os.DirFS("/"), program)
}

// namespaceRemedy names the first obstacle that the machine's files show. A container comes before AppArmor,
// since it sees its host's settings and cannot change them.
func namespaceRemedy(machine fs.FS, program string) string {
	setting := func(name string) string {
		value, _ := fs.ReadFile(machine, "proc/sys/"+name)
		return strings.TrimSpace(string(value))
	}
	exists := func(path string) bool {
		_, err := fs.Stat(machine, path)
		return err == nil
	}
	status, _ := fs.ReadFile(machine, "proc/self/status")
	isFiltered := strings.Contains(string(status), "\nSeccomp:\t2")
	isContainer := exists(".dockerenv") || exists("run/.containerenv") || exists("run/secrets/kubernetes.io")
	isRestricted := setting("kernel/apparmor_restrict_unprivileged_userns") == "1"
	isFromDeb := exists(shippedProfile) && (program == "/usr/bin/bamboo" || program == "/usr/bin/bamboo-temporal")

	switch {
	case setting("user/max_user_namespaces") == "0":
		return "User namespaces are switched off; switch them on with `sudo sysctl user.max_user_namespaces=15000`."
	case setting("kernel/unprivileged_userns_clone") == "0":
		return "Only root may make user namespaces here; allow them with " +
			"`sudo sysctl kernel.unprivileged_userns_clone=1`."
	case isContainer:
		return "This container forbids user namespaces or mounts in them; start it with profiles that allow those, " +
			"as `--security-opt seccomp=unconfined --security-opt apparmor=unconfined` does."
	case isRestricted && isFromDeb:
		return "AppArmor restricts user namespaces here and bamboo's profile is not in force; load it with " +
			"`sudo dpkg-reconfigure bamboo`."
	case isRestricted:
		return "AppArmor restricts user namespaces here; install bamboo's deb, which has a profile for them, " +
			"or on a disposable machine run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`."
	case isFiltered:
		return "A seccomp filter that bamboo was started under may forbid user namespaces; allow them in the " +
			"container's seccomp profile, or in the service's RestrictNamespaces and SystemCallFilter."
	case !exists("proc/self/ns/user"):
		return "This kernel has no user namespaces; use one that is built with CONFIG_USER_NS."
	default:
		return "Something forbids user namespaces here, such as a chroot or SELinux; " +
			"they work once `unshare --user --map-root-user --mount --net true` does."
	}
}
