package sandbox

import (
	"fmt"
	"slices"
	"strings"
)

// seatbeltBase allows what ordinary programs need of macOS, and no way to reach outside: no
// network, no Apple Events, and only those system services that are listed.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read* pseudo-tty ipc-posix-sem ipc-posix-shm user-preference-read)
(allow signal process-info* (target same-sandbox))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.logger") (global-name "com.apple.system.notification_center") (global-name "com.apple.logd")
  (global-name "com.apple.bsd.dirhelper") (global-name "com.apple.cfprefsd.daemon") (global-name "com.apple.cfprefsd.agent"))
(allow file-write* file-ioctl (literal "/dev/null") (literal "/dev/zero") (literal "/dev/ptmx") (subpath "/dev/fd") (regex #"^/dev/ttys[0-9]+$"))
(allow system-socket (socket-domain AF_UNIX))
`

const seatbeltNetwork = `(allow network* system-socket)
(allow mach-lookup
  (global-name "com.apple.SystemConfiguration.configd") (global-name "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.trustd.agent") (global-name "com.apple.ocspd") (global-name "com.apple.networkd"))
`

// seatbelt returns the arguments of sandbox-exec for a spec. Paths are passed as parameters, so
// none can be read as part of the profile. A later rule overrides an earlier one.
func seatbelt(s *Spec) []string {
	var profile strings.Builder
	var args []string
	rule := func(form string, places ...string) {
		for _, place := range places {
			name := fmt.Sprint("P", len(args)/2)
			args = append(args, "-D", name+"="+place)
			fmt.Fprintf(&profile, form+"\n", `(param "`+name+`")`)
		}
	}
	profile.WriteString(seatbeltBase)
	rule("(allow file-write* (subpath %s))", s.Temp)
	rule("(deny file-write* (subpath %s))", s.notTemp()...)
	rule("(allow file-write* (subpath %s))", s.writable()...)
	rule("(deny file-write* (subpath %s))", s.Guarded...)
	rule("(deny file-write-unlink (literal %s))", s.pins(slices.Concat(s.Guarded, s.Hidden))...)
	rule("(deny file-read* file-write* (subpath %s))", s.Hidden...)
	if s.Network {
		profile.WriteString(seatbeltNetwork)
	} else {
		rule("(allow network-bind network-inbound network-outbound (subpath %s))", s.Workspaces...)
	}
	return append(args, "-p", profile.String(), "--")
}
