//go:build !linux

package proc

// CanLimit is true on a system where [Limits] are enforced.
const CanLimit = false

func withOffshoots(sessions []*session) []*session { return sessions }

func holdMoreThan([]int, int64) bool { return false }
