package proc

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// killGrace is how long a command has between TERM and KILL.
	killGrace = 2 * time.Second
	// killWait is how long KILL is sent again. A process can be stuck in the kernel, or have become another user's.
	killWait = 2 * time.Second
	// followInterval is how often a session that has outlived its leader is looked at.
	followInterval = time.Second
	// reuseTime is less than a system needs to go through all its process ids.
	reuseTime = 3 * time.Second
)

// session is the processes of one command. A process can change its group, as timeout and `set -m` do, but it
// can leave its session only by setsid.
//
// A session has the id of its leader. Once the last member has gone, the system may give that id to a stranger,
// so a session that has been seen empty is never looked at again.
type session struct {
	id int
	// started is zero if it is not known.
	started time.Time
	// leaderGone is set when the leader has been waited for, and no longer holds the id.
	leaderGone atomic.Bool
	// ended is closed when the session is found empty.
	ended chan struct{}

	mu sync.Mutex
	// seen is the members at the time seenAt. It is empty until the session is seen without its leader.
	seen   []int
	seenAt time.Time
}

// member is a running process of a session.
type member struct {
	pid   int
	group int
}

func newSession(id int, started time.Time) *session {
	return &session{id: id, started: started, ended: make(chan struct{})}
}

func (s *session) members() []member {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hasEnded() {
		return nil
	}

	leaderGone := s.leaderGone.Load()
	found := findMembers(s)
	if len(found) == 0 || leaderGone && s.mayBeStrangers(found) {
		close(s.ended)
		return nil
	}
	if leaderGone {
		s.seen = idsOf(found)
		s.seenAt = time.Now()
	}
	return found
}

// mayBeStrangers reports whether the id of a session without a leader may have passed to another since it was
// last seen. The caller holds s.mu.
func (s *session) mayBeStrangers(found []member) bool {
	if exists(s.id) {
		return true
	}
	// So long a gap means that this program was suspended. Only a member from before it can vouch for the rest.
	if len(s.seen) == 0 || time.Since(s.seenAt) < reuseTime {
		return false
	}
	return !slices.ContainsFunc(found, func(m member) bool { return slices.Contains(s.seen, m.pid) })
}

func (s *session) hasEnded() bool {
	select {
	case <-s.ended:
		return true
	default:
		return false
	}
}

func (s *session) alive() bool { return len(s.members()) > 0 }

// follow returns when the session is empty, which it must notice before the id can be used again.
func (s *session) follow() {
	for s.alive() {
		select {
		case <-s.ended:
		case <-time.After(followInterval):
		}
	}
}

// stop sends TERM, and KILL to whatever is left after the grace period.
func (s *session) stop() {
	s.signal(terminate)
	pollWhile(s.alive, killGrace)
	s.kill()
}

// kill sends KILL until nothing is left, since a member may have started a new group meanwhile.
func (s *session) kill() {
	pollWhile(func() bool { return s.signal(kill) }, killWait)
}

// signal calls send for each group in the session, and reports whether there was any. No group reaches beyond its
// session, and a signal to a group cannot be escaped by forking.
func (s *session) signal(send func(group int)) bool {
	signalled := map[int]bool{}
	for _, m := range s.members() {
		if !signalled[m.group] {
			send(m.group)
		}
		signalled[m.group] = true
	}
	return len(signalled) > 0
}

// together ends sessions all at once, so that none waits for another.
func together(sessions []*session, end func(*session)) {
	var ending sync.WaitGroup
	for _, s := range sessions {
		ending.Go(func() { end(s) })
	}
	ending.Wait()
}

// pollWhile returns when the condition no longer holds, or the limit has passed. The leader's children are not
// ours to wait for, so they can only be polled.
func pollWhile(condition func() bool, limit time.Duration) {
	deadline := time.Now().Add(limit)
	pause := time.Millisecond
	for condition() && time.Now().Before(deadline) {
		time.Sleep(pause)
		pause = min(2*pause, 50*time.Millisecond)
	}
}

func idsOf(members []member) []int {
	var ids []int
	for _, m := range members {
		ids = append(ids, m.pid)
	}
	return ids
}
