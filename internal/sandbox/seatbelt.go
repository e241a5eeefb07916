package sandbox

import (
	"fmt"
	"path/filepath"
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
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.logger")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.logd")
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.cfprefsd.daemon")
  (global-name "com.apple.cfprefsd.agent"))
(allow file-write* file-ioctl
  (literal "/dev/null")
  (literal "/dev/zero")
  (literal "/dev/ptmx")
  (subpath "/dev/fd")
  (regex #"^/dev/ttys[0-9]+$"))
(allow system-socket (socket-domain AF_UNIX))
`

// seatbeltNetwork allows the network, and the services that resolve names and check certificates.
const seatbeltNetwork = `(allow network* system-socket)
(allow mach-lookup
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.SecurityServer")
  (global-name "com.apple.trustd.agent")
  (global-name "com.apple.ocspd")
  (global-name "com.apple.networkd"))
`

// sharedTemp is where /tmp leads.
const sharedTemp = "/private/tmp"

// seatbeltArgs returns the arguments of sandbox-exec for a spec. A later rule overrides an earlier one.
func seatbeltArgs(s *Spec) []string {
	var profile seatbeltProfile
	profile.source.WriteString(seatbeltBase)

	// $TMPDIR is elsewhere on macOS, but scripts and models write to /tmp all the same.
	withSharedTemp := *s
	withSharedTemp.Temp = sharedTemp
	profile.addRules("(allow file-write* (subpath %s))", s.Temp, sharedTemp)
	profile.addRules("(deny file-write* (subpath %s))", s.readOnlyInTemp()...)
	profile.addRules("(deny file-write* (subpath %s))", withSharedTemp.readOnlyInTemp()...)
	profile.addRules("(allow file-write* (subpath %s))", s.writable()...)
	profile.addRules("(deny file-write* (subpath %s))", s.Guarded...)
	profile.addRules("(deny file-write-unlink (literal %s))", s.pins(slices.Concat(s.Guarded, s.Hidden))...)
	profile.addRules("(deny file-read* file-write* (subpath %s))", s.Hidden...)
	if s.Spills != "" {
		profile.addRules("(allow file-read-metadata (literal %s))", filepath.Dir(s.Spills))
		profile.addRules("(allow file-read* (subpath %s))", s.Spills)
	}

	if s.Network {
		profile.source.WriteString(seatbeltNetwork)
	} else {
		profile.addRules("(allow network-bind network-inbound network-outbound (subpath %s))", s.Workspaces...)
	}

	var args []string
	for _, parameter := range profile.parameters {
		args = append(args, "-D", parameter)
	}
	return append(args, "-p", profile.source.String(), "--")
}

// seatbeltProfile is a profile being written. Paths are passed as parameters, so that none can be
// read as part of the source.
type seatbeltProfile struct {
	source     strings.Builder
	parameters []string // each is NAME=PATH
}

// addRules adds a rule for each place. The %s in the rule stands for the place.
func (p *seatbeltProfile) addRules(rule string, places ...string) {
	for _, place := range places {
		name := fmt.Sprintf("P%d", len(p.parameters))
		p.parameters = append(p.parameters, name+"="+place)
		fmt.Fprintf(&p.source, rule+"\n", `(param "`+name+`")`)
	}
}
