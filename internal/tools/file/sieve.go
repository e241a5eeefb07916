package file

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// maxStates bounds a sieve's memory, at a kilobyte each.
const maxStates = 2000

// sieve rules out lines that an expression cannot match, at one table look-up a byte. It is a DFA
// that is built as it is needed, and kept simple by erring towards "may": it takes every assertion to
// hold, and gives up at a byte that is not ASCII. It is for one goroutine.
type sieve struct {
	program *syntax.Prog
	states  map[string]*state
	start   *state
}

// state is the instructions that are waiting for a character.
type state struct {
	waiting []uint32
	next    [utf8.RuneSelf]*state
}

// undecided is the state in which a match has been reached, or the sieve is full.
var undecided = new(state)

func newSieve(program *syntax.Prog) *sieve {
	s := &sieve{program: program, states: map[string]*state{}}
	s.start = s.reach(nil)
	return s
}

func (s *sieve) mayMatch(line []byte) bool {
	at := s.start
	for _, c := range line {
		if at == undecided || c >= utf8.RuneSelf {
			return true
		} else if at.next[c] == nil {
			at.next[c] = s.step(at, c)
		}
		at = at.next[c]
	}
	return at == undecided
}

func (s *sieve) step(from *state, c byte) *state {
	var next []uint32
	for _, pc := range from.waiting {
		if inst := &s.program.Inst[pc]; inst.MatchRune(rune(c)) {
			next = append(next, inst.Out)
		}
	}
	return s.reach(next)
}

// reach follows instructions as far as they go without a character. A match may also start here.
func (s *sieve) reach(todo []uint32) *state {
	var waiting []uint32
	seen := map[uint32]bool{}
	todo = append(todo, uint32(s.program.Start))
	for i := 0; i < len(todo); i++ {
		pc := todo[i]
		if seen[pc] {
			continue
		}
		seen[pc] = true
		switch inst := &s.program.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return undecided
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstEmptyWidth, syntax.InstNop:
			todo = append(todo, inst.Out)
		case syntax.InstFail:
		default:
			waiting = append(waiting, pc)
		}
	}
	slices.Sort(waiting)
	key := fmt.Sprint(waiting)
	if s.states[key] == nil && len(s.states) >= maxStates {
		return undecided
	} else if s.states[key] == nil {
		s.states[key] = &state{waiting: waiting}
	}
	return s.states[key]
}
