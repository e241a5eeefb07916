package file

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// maxStates bounds a sieve's memory, at a kilobyte each.
const maxStates = 2000

// sieve rules out lines that an expression cannot match, at one table look-up a byte. It is there for
// expressions with no literal to look for, such as [a-z]{30}: Go's engine would have to run on every
// line, and a search of Go's source tree would take about five times as long.
//
// It is a DFA that is built as it is needed, and kept simple by erring towards "may": it takes every
// assertion to hold, and gives up at a byte that is not ASCII. It is for one goroutine.
type sieve struct {
	program *syntax.Prog
	states  map[string]*sieveState // by their waiting instructions
	start   *sieveState
}

// sieveState is a set of instructions that are waiting for a character.
type sieveState struct {
	waiting []uint32
	// next holds the state that follows each character, once that has been worked out.
	next [utf8.RuneSelf]*sieveState
}

// undecided is the state in which a match has been reached, or the sieve is full.
var undecided = new(sieveState)

func newSieve(program *syntax.Prog) *sieve {
	s := &sieve{program: program, states: map[string]*sieveState{}}
	s.start = s.stateFor(nil)
	return s
}

// mayMatch is false only if the expression cannot match the line.
func (s *sieve) mayMatch(line []byte) bool {
	state := s.start
	for _, char := range line {
		if state == undecided || char >= utf8.RuneSelf {
			return true
		}
		if state.next[char] == nil {
			state.next[char] = s.step(state, char)
		}
		state = state.next[char]
	}
	return state == undecided
}

// step works out the state that follows from a character.
func (s *sieve) step(from *sieveState, char byte) *sieveState {
	var reached []uint32
	for _, pc := range from.waiting {
		inst := &s.program.Inst[pc]
		if inst.MatchRune(rune(char)) {
			reached = append(reached, inst.Out)
		}
	}
	return s.stateFor(reached)
}

// stateFor returns the state in which the given instructions have been reached. The first instruction
// of the program is always among them, since a match may start anywhere.
func (s *sieve) stateFor(reached []uint32) *sieveState {
	waiting, matched := s.follow(append(reached, uint32(s.program.Start)))
	if matched {
		return undecided
	}

	key := fmt.Sprint(waiting)
	if state, ok := s.states[key]; ok {
		return state
	}
	if len(s.states) >= maxStates {
		return undecided
	}
	state := &sieveState{waiting: waiting}
	s.states[key] = state
	return state
}

// follow runs instructions as far as they go without a character. It returns those that then wait for
// one, in order, or reports that it has come to a match.
func (s *sieve) follow(queue []uint32) (waiting []uint32, matched bool) {
	seen := map[uint32]bool{}
	for len(queue) > 0 {
		pc := queue[0]
		queue = queue[1:]
		if seen[pc] {
			continue
		}
		seen[pc] = true

		inst := &s.program.Inst[pc]
		switch inst.Op {
		case syntax.InstMatch:
			return nil, true
		case syntax.InstAlt, syntax.InstAltMatch:
			queue = append(queue, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstEmptyWidth, syntax.InstNop:
			queue = append(queue, inst.Out)
		case syntax.InstFail:
			// This path leads nowhere.
		default:
			waiting = append(waiting, pc)
		}
	}
	slices.Sort(waiting)
	return waiting, false
}
