//go:build !linux

package sandbox

// ConfinesSignals is false where that has not been seen to hold.
func ConfinesSignals() bool { return false }
