package flow

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bamboo/bamboo/internal/flow/template"
)

// reachability finds the steps that no run can reach. It may miss one, and blames none that can run.
type reachability struct {
	known map[*step]*preconditions
}

// preconditions are what must be so for a step to run.
type preconditions struct {
	// ran are the steps that must have run, ending with the step itself.
	ran []*step
	// claims are those of its own `if` and `when`.
	claims []template.Claim
	// obstacle says why they cannot all be so. It is empty if they can.
	obstacle string
}

func newReachability() *reachability {
	return &reachability{known: map[*step]*preconditions{}}
}

func (r *reachability) doubts(s *step) []string {
	if obstacle := r.of(s).obstacle; obstacle != "" {
		return []string{"it can never run, since " + obstacle}
	}
	return nil
}

func (r *reachability) of(s *step) *preconditions {
	if known := r.known[s]; known != nil {
		return known
	}
	found := &preconditions{claims: s.claims()}
	r.known[s] = found

	listed := map[*step]bool{}
	agreeing := 0
	for _, needed := range s.needsThatMustRun() {
		theirs := r.of(needed)
		if theirs.obstacle != "" {
			found.obstacle = fmt.Sprintf("it needs %s, which never does", needed.id)
			return found
		}
		for _, earlier := range theirs.ran {
			if !listed[earlier] {
				listed[earlier] = true
				found.ran = append(found.ran, earlier)
			}
		}
		agreeing = cmp.Or(agreeing, len(found.ran))
	}
	found.ran = append(found.ran, s)
	found.obstacle = r.findObstacle(s, found.ran, agreeing)
	return found
}

// needsThatMustRun leaves out the needs that may have been skipped when the step runs.
func (s *step) needsThatMustRun() []*step {
	if s.When == whenOK || s.When == whenFailed && len(s.needs) == 1 {
		return s.needs
	}
	return nil
}

// claims returns what the step's `if` says, and what its `when` says of the statuses of its needs.
func (s *step) claims() []template.Claim {
	var claims []template.Claim
	if s.condition != nil {
		claims = s.condition.Claims()
	}
	for _, needed := range s.needs {
		switch {
		case s.When == whenFailed && len(s.needs) == 1:
			claims = append(claims, needed.statusClaim(true, StepFailed))
		case s.handlesFailure() || needed.ContinueOnError:
		case s.When == whenOK:
			claims = append(claims, needed.statusClaim(true, StepOK))
		default:
			claims = append(claims, needed.statusClaim(false, StepFailed))
		}
	}
	return claims
}

func (s *step) statusClaim(isEqual bool, status string) template.Claim {
	return template.Comparison(".steps."+template.Identifier(s.id)+".status", isEqual, status)
}

// claimsMade has the claims of some steps, by subject.
type claimsMade map[string][]claimMade

type claimMade struct {
	template.Claim
	by *step
}

// opponent returns a step that has made a claim which excludes this one, or nil.
func (made claimsMade) opponent(claim template.Claim) *step {
	for _, earlier := range made[claim.Subject] {
		if earlier.Excludes(claim) {
			return earlier.by
		}
	}
	return nil
}

func (made claimsMade) add(claim template.Claim, by *step) {
	earlier := made[claim.Subject]
	isRepeated := len(earlier) > 0 && earlier[len(earlier)-1].Claim == claim
	if !isRepeated {
		made[claim.Subject] = append(earlier, claimMade{Claim: claim, by: by})
	}
}

// findObstacle says why the steps that must run for s cannot all do so, or returns nothing. So many of the first
// are known to agree with each other, which keeps a long chain quick to check.
func (r *reachability) findObstacle(s *step, ran []*step, agreeing int) string {
	if s.When == whenFailed && len(s.needs) == 0 {
		return "it has `when: failed` and needs nothing; give it the steps to watch as its `needs`"
	}
	if s.isSwitchedOff() {
		return "its `if` is always false"
	}

	made := claimsMade{}
	for _, earlier := range ran[:agreeing] {
		for _, claim := range r.known[earlier].claims {
			made.add(claim, earlier)
		}
	}
	for _, earlier := range ran[agreeing:] {
		for _, claim := range r.known[earlier].claims {
			if opponent := made.opponent(claim); opponent != nil {
				return describeConflict(s, opponent, earlier, claim.Subject)
			}
			made.add(claim, earlier)
		}
	}

	for _, handler := range ran {
		mayFail := func(needed *step) bool { return made.opponent(needed.statusClaim(true, StepFailed)) == nil }
		if handler.When == whenFailed && !slices.ContainsFunc(handler.needs, mayFail) {
			return fmt.Sprintf("it needs %s, which runs after a failure, and also that there is none; "+
				"give it `when: always`", handler.id)
		}
	}
	return ""
}

// isSwitchedOff reports whether the step's condition is false without reading anything.
func (s *step) isSwitchedOff() bool {
	if s.condition == nil || strings.ContainsAny(s.If.Text, ".$") {
		return false
	}
	isTrue, err := s.condition.IsTrue(nil)
	return err == nil && !isTrue
}

func describeConflict(s, first, second *step, subject string) string {
	const fix = "give it `when: not_failed` to join two branches, or `when: failed` or `always` to handle a failure"
	switch {
	case first == s:
		return fmt.Sprintf("its `if` and its `when` disagree about %s; %s", subject, fix)
	case second == s:
		return fmt.Sprintf("it needs %s, and the two disagree about %s; %s", first.id, subject, fix)
	}
	return fmt.Sprintf("it needs both %s and %s, which disagree about %s; %s", first.id, second.id, subject, fix)
}
