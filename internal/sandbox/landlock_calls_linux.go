package sandbox

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// These are Landlock's system calls, of which x/sys has only the numbers and the types. go-landlock has them too, but
// links C code wherever cgo is on, and that makes each start slower and larger.

// landlockABI returns the version of Landlock that the kernel has.
func landlockABI() (int, error) {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0, errno
	}
	return int(version), nil
}

// landlockCreateRuleset returns the descriptor of a new ruleset. An older kernel accepts the fields that it does not
// know, as long as they are zero.
func landlockCreateRuleset(attr *unix.LandlockRulesetAttr) (int, error) {
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET,
		uintptr(unsafe.Pointer(attr)), unsafe.Sizeof(*attr), 0)
	if errno != 0 {
		return 0, errno
	}
	return int(fd), nil
}

func landlockAddRule(rulesetFD int, rule *unix.LandlockPathBeneathAttr) error {
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE,
		uintptr(rulesetFD), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(rule)), 0, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}

// landlockRestrictThread puts the calling thread, and no other, under a ruleset.
func landlockRestrictThread(rulesetFD int) error {
	_, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(rulesetFD), 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}
