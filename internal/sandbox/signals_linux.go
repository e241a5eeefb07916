package sandbox

import ll "github.com/landlock-lsm/go-landlock/landlock/syscall"

// ConfinesSignals reports whether confined commands can signal only one another.
func ConfinesSignals() bool {
	abi, err := ll.LandlockGetABIVersion()
	return err == nil && abi >= abiScopes
}
