package shell

import (
	"slices"

	"github.com/bamboo/bamboo/internal/egress"
	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/gateway"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/sandbox"
)

// Hindrance is what the sandbox has kept a command from doing.
type Hindrance struct {
	// Refusals are connections that the proxy did not make.
	Refusals []gateway.Refusal
	// Obstacles are the other limits that the command has run into.
	Obstacles []sandbox.Obstacle
}

// Causes puts each part of the hindrance in a sentence for the user, with the flag that would lift it.
func (h Hindrance) Causes() []string {
	var causes []string
	for _, refusal := range h.Refusals {
		causes = append(causes, withFlag(refusal.Error(), refusal.Flag))
	}
	for _, obstacle := range h.Obstacles {
		causes = append(causes, withFlag(obstacle.Cause, obstacle.Flag))
	}
	return causes
}

func withFlag(cause, flag string) string {
	if flag == "" {
		return cause
	}
	return cause + "; to allow it, run bamboo with " + flag
}

// Denied lists the refusals as a result does.
func (h Hindrance) Denied() []event.Denied {
	var denied []event.Denied
	for _, refusal := range h.Refusals {
		denied = append(denied, refusal.Denied())
	}
	return denied
}

// review finds what the sandbox has had to do with a confined command's output since it was last called, and
// tells the user. It returns the notes for the model too.
func (s *Shell) review(command *gateway.Command, trace sandbox.Trace) (Hindrance, []string) {
	// The port of a server that has just ended must not be taken for a service of the machine's.
	s.Gateway.Withdraw()

	hindrance := Hindrance{Refusals: command.TakeRefusals()}
	for _, obstacle := range s.Sandbox.Explain(trace) {
		// A program that has been refused by the proxy often tries without it, and the narrower flag would do.
		if obstacle.Flag != sandbox.NetworkFlag || len(hindrance.Refusals) == 0 {
			hindrance.Obstacles = append(hindrance.Obstacles, obstacle)
		}
	}
	settled := s.Sandbox.Settle(trace.Output)

	s.reportRefusals(hindrance.Refusals)
	for _, note := range slices.Concat(Hindrance{Obstacles: hindrance.Obstacles}.Causes(), settled) {
		s.warnOnce(note)
	}
	return hindrance, slices.Concat(command.TakeNotes(), hindrance.Causes(), s.advice(hindrance), settled)
}

// missedRights warns if a confined line that has had trouble may have been meant to have more rights. It returns the
// same as a note for the model.
func (s *Shell) missedRights(line string, hadTrouble bool) []string {
	if !hadTrouble || s.MissedRights == nil {
		return nil
	}
	missed := s.MissedRights(line)
	if missed == "" {
		return nil
	}
	s.warnOnce(missed)
	return []string{missed}
}

// advice tells the model what it can do about a hindrance.
func (s *Shell) advice(hindrance Hindrance) []string {
	var advice []string
	if slices.ContainsFunc(hindrance.Refusals, mayBeRegistry) && !s.Gateway.AllowsRegistries() {
		advice = append(advice, "--allow-host "+policy.Registries+" would open every package registry at once")
	}

	switch {
	case len(hindrance.Obstacles) > 0 && s.PersonPresent:
		return append(advice, "if it must run anyway, call shell with unsandboxed, which asks the user")
	case len(hindrance.Obstacles) > 0 || len(hindrance.Refusals) > 0:
		return append(advice, "trying again will not help; do without, or say in your answer what is needed")
	default:
		return nil
	}
}

// mayBeRegistry does not look the host up, since the user has not asked for their tools to be questioned.
func mayBeRegistry(refusal gateway.Refusal) bool {
	_, isLocal := egress.LoopbackPort(refusal.Address)
	return refusal.Flag != "" && !isLocal
}

// ReportRefusals tells the user of the connections that have been refused to jobs since those were last read.
func (s *Shell) ReportRefusals() { s.reportRefusals(s.Gateway.TakeRefusals()) }

// ReportSettled tells the user what the sandbox has done about git since a command's output was last read.
func (s *Shell) ReportSettled() {
	for _, note := range s.Sandbox.Settle("") {
		s.warnOnce(note)
	}
}

func (s *Shell) reportRefusals(refusals []gateway.Refusal) {
	for _, refusal := range refusals {
		s.Emit(event.ConnectionRefused{Denied: refusal.Denied(), Host: refusal.Address})
	}
}

func (s *Shell) warnOnce(message string) {
	if _, warned := s.warnings.LoadOrStore(message, true); !warned {
		s.Emit(event.Warning{Message: message})
	}
}
