package sandbox

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/bamboo/bamboo/internal/paths"
)

// rootCapabilities are all that root keeps: what builds and archives need to handle files and
// users, and the use of low ports.
const rootCapabilities = 1<<unix.CAP_CHOWN |
	1<<unix.CAP_DAC_OVERRIDE |
	1<<unix.CAP_FOWNER |
	1<<unix.CAP_SETUID |
	1<<unix.CAP_SETGID |
	1<<unix.CAP_NET_BIND_SERVICE

// confine restricts the calling thread for good. After an error the thread is only partly confined,
// and must start nothing.
//
// The order matters. Mounts and the loopback need capabilities that are dropped later, Landlock
// forbids mounting, and both Landlock and seccomp need no_new_privs.
func confine(s *setup) error {
	if err := startKeeper(); err != nil {
		return err
	}
	if s.Namespaces {
		if err := mountAll(s); err != nil {
			return err
		}
	}
	if s.Namespaces && !s.Spec.Network {
		if err := raiseLoopback(); err != nil {
			return err
		}
	}

	// Without this a command could trace the confined thread, and so write the memory of the others.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}

	if err := applyLandlock(s); err != nil {
		return err
	}
	if err := dropCapabilities(); err != nil {
		return err
	}
	return applySeccomp(s)
}

// raiseLoopback brings up the loopback interface, which is down in a new network namespace.
func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return os.NewSyscallError("socket", err)
	}
	defer unix.Close(fd)

	request, _ := unix.NewIfreq("lo") // This fails only for a name that is too long.
	request.SetUint16(unix.IFF_UP)
	return os.NewSyscallError("raising the loopback", unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request))
}

// dropCapabilities leaves root only rootCapabilities, and anyone else none. With no_new_privs, no
// program can get the rest back.
func dropCapabilities() error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var current [2]unix.CapUserData // capabilities 0 to 31, then 32 to 63
	if err := unix.Capget(&header, &current[0]); err != nil {
		return os.NewSyscallError("capget", err)
	}

	var kept [2]unix.CapUserData
	if os.Geteuid() == 0 {
		kept[0].Effective = current[0].Effective & rootCapabilities
		kept[0].Permitted = current[0].Permitted & rootCapabilities
	}
	return os.NewSyscallError("capset", unix.Capset(&header, &kept[0]))
}

// holdsAny reports whether any of the places is dir or lies below it.
func holdsAny(dir string, places []string) bool {
	return slices.ContainsFunc(places, func(place string) bool { return paths.Within(dir, place) })
}
