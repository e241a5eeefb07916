package proc

import (
	"fmt"
	"slices"
	"time"

	"github.com/bamboo/bamboo/internal/text"
)

const (
	// measureInterval is how often a command with limits is measured, and so how long it can be over them.
	measureInterval = 20 * time.Millisecond
	// settleTime passes before an excess of memory is believed. A process that is starting another shares all its
	// memory with it for a moment, and both count.
	settleTime = 5 * time.Millisecond
)

// Limits bounds what a command and all its children use at once. Zero is no limit.
//
// The kernel's own limits will not do. Those on processes do not bind root, and count all of a user's. Those on
// memory are for each process, and count the address space that Go, Node and Java reserve and never use.
type Limits struct {
	// Memory is in bytes.
	Memory    int64
	Processes int
}

// Excess says which limit a command was stopped for. Only that one of its fields is set.
type Excess Limits

func (e *Excess) Error() string {
	if e.Memory != 0 {
		return fmt.Sprintf("it used more than the limit of %s of memory (--max-memory)", text.Size(e.Memory))
	}
	return fmt.Sprintf("it ran more processes at once than the limit of %d (--max-processes)", e.Processes)
}

// Limited is a [Runner] whose commands are killed when they exceed limits. Where [CanLimit] is false they are not.
type Limited struct {
	Runner Runner
	Limits Limits
}

// Start implements [Runner].
func (l Limited) Start(c Command, files Files) (*Process, error) {
	process, err := l.Runner.Start(c, files)
	if err == nil && CanLimit && l.Limits != (Limits{}) {
		go process.enforce(l.Limits)
	}
	return process, err
}

// Excess returns nil unless the command has been killed for exceeding a limit.
func (p *Process) Excess() *Excess { return p.excess.Load() }

// enforce measures the command until nothing is left of it. A child that calls setsid still counts, since test
// runners and browsers do that as a matter of course.
func (p *Process) enforce(limits Limits) {
	sessions := []*session{p.session}
	pause := measureInterval
	for {
		select {
		case <-p.session.ended:
			return
		case <-time.After(pause):
		}

		started := time.Now()
		sessions = withOffshoots(slices.DeleteFunc(sessions, (*session).hasEnded))
		if excess := limits.measure(sessions); excess != nil {
			p.excess.Store(excess)
			together(sessions, (*session).kill)
			return
		}
		pause = max(measureInterval, time.Since(started)) // Measuring takes half of one core at most.
	}
}

func (l Limits) measure(sessions []*session) *Excess {
	pids := membersOf(sessions)
	if l.Processes != 0 && len(pids) > l.Processes {
		return &Excess{Processes: l.Processes}
	}
	if l.Memory == 0 || !holdMoreThan(pids, l.Memory) {
		return nil
	}
	time.Sleep(settleTime)
	if !holdMoreThan(membersOf(sessions), l.Memory) {
		return nil
	}
	return &Excess{Memory: l.Memory}
}

func membersOf(sessions []*session) []int {
	var pids []int
	for _, s := range sessions {
		pids = append(pids, idsOf(s.members())...)
	}
	return pids
}
