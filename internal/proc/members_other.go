//go:build unix && !linux && !darwin

package proc

// findMembers knows only the leader's group on this system.
func findMembers(s *session) []member { return leadersGroup(s.id) }
