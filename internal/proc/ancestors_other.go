//go:build !linux

package proc

// DescendsFromItself cannot tell on this system.
func DescendsFromItself() bool { return false }
