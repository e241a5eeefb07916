package sandbox

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	// symptomBytes is how much of the end of a command's output is searched for signs of the sandbox.
	symptomBytes = 20_000
	// closingLines is how many of the last lines count when only the output suggests that a command has failed.
	closingLines = 8
)

// NetworkFlag opens the whole network.
const NetworkFlag = "--network"

// These are what programs print, in lower case, when they fail in the ways that the sandbox makes them.
var (
	unreachableSymptoms = []string{"network is unreachable", "enetunreach"}
	lookupSymptoms      = []string{
		"could not resolve", "name resolution", "no such host", "not known", "unknownhost", "eai_again", "enotfound",
	}
	refusedSymptoms = []string{
		"connection refused", "econnrefused",
		"couldn't connect", "failed to connect", "cannot connect", "can't connect",
	}
	forbiddenSymptoms = []string{"operation not permitted", "eperm"}
	privilegeSymptoms = []string{`"no new privileges" flag`}
)

// portPattern finds what may be a port in a line, as in localhost:5432, port 5432, -p 5432 and ('localhost', 5432).
var portPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?::|port[ =]|-p ?|['"], ?)(\d{2,5})\b`)
})

// cdPattern finds the folder of a cd at the start of a line.
var cdPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*cd +([^;&|\n]*[^;&|\s])`) })

// Obstacle is a limit of the sandbox that a command has run into.
type Obstacle struct {
	// Cause says which, in a sentence with no full stop.
	Cause string
	// Flag is the narrowest one that would lift it. It is empty if only leaving the sandbox would.
	Flag string
}

// Trace is what a command has left to go by.
type Trace struct {
	// Line is the command as it was written, if it was.
	Line   string
	Dir    string
	Output string
	// Failed is false if it has exited with 0 or is still running. Behind a pipe, that hides a failure.
	Failed bool
}

// lastDir is where a line that opens with cd has gone, and otherwise where it began.
func (t Trace) lastDir() string {
	match := cdPattern().FindStringSubmatch(t.Line)
	if match == nil {
		return t.Dir
	}
	if dir := paths.Real(t.Dir, strings.Trim(match[1], `'"`)); isFolder(dir) {
		return dir
	}
	return t.Dir
}

// Explain lists the limits that a command has run into. Programs word their errors as they like, so a line of the
// output only says where to look. It counts if the sandbox really does refuse the path or the port that it names.
func (s *Sandbox) Explain(trace Trace) []Obstacle {
	loopback, err := s.Loopback()
	if err != nil {
		return nil
	}
	spec, hasMounts := s.inForce()
	lines := strings.Split(strings.TrimSpace(text.Tail(trace.Output, symptomBytes)), "\n")

	obstacles := spec.fileObstacles(lines, trace.lastDir(), hasMounts)
	switch {
	case s.Network:
	case loopback != nil:
		obstacles = append(obstacles, loopback.obstacles(lines, trace)...)
	case len(obstacles) == 0:
		obstacles = obstaclesWithoutLoopback(lines, trace.Failed)
	}

	if len(obstacles) == 0 && trace.Failed && anyHas(lines, forbiddenSymptoms, privilegeSymptoms) {
		return []Obstacle{{Cause: "this may be the sandbox, which refuses sudo, mounts, devices and other processes"}}
	}
	return obstacles
}

// obstacles lists the ways in which a command has met the edge of the private network.
func (l *Loopback) obstacles(lines []string, trace Trace) []Obstacle {
	strayed, wasRefused := l.newFailures()

	// Many programs name no port when they are refused, or say nothing at all, so the line is searched too.
	var suspects []string
	if anyHas(lines, refusedSymptoms) {
		suspects = slices.Clone(lines)
	}
	if wasRefused {
		suspects = append(suspects, trace.Line)
	}

	var obstacles []Obstacle
	for _, port := range l.machinePortsIn(suspects) {
		cause := fmt.Sprintf("the sandbox has a localhost of its own, and port %d of this machine is outside it", port)
		obstacles = append(obstacles, Obstacle{Cause: cause, Flag: fmt.Sprintf("--allow-host localhost:%d", port)})
	}

	complains := anyHas(lines, unreachableSymptoms, lookupSymptoms)
	if strayed && (trace.Failed || complains) || trace.Failed && anyHas(lines, unreachableSymptoms) {
		obstacles = append(obstacles, Obstacle{
			Cause: "a program tried to reach the network or DNS directly, " +
				"and the sandbox lets it out only through the proxy in $HTTPS_PROXY",
			Flag: NetworkFlag,
		})
	}
	return obstacles
}

// machinePortsIn lists the ports that the lines name, and on which only the machine's localhost has a server.
func (l *Loopback) machinePortsIn(lines []string) []int {
	if len(lines) == 0 {
		return nil
	}
	outside := slices.DeleteFunc(MachineListeners(), func(listener Listener) bool { return !listener.isLocalhost() })
	inside := l.Listeners()

	var ports []int
	for _, match := range portPattern().FindAllStringSubmatch(strings.Join(lines, "\n"), -1) {
		port, _ := strconv.Atoi(match[1])
		if HasPort(outside, port) && !HasPort(inside, port) && !slices.Contains(ports, port) {
			ports = append(ports, port)
		}
	}
	return ports
}

// obstaclesWithoutLoopback has only the output to go by, since the kernel keeps no count of refused sockets.
func obstaclesWithoutLoopback(lines []string, failed bool) []Obstacle {
	if !failed {
		lines = lines[max(len(lines)-closingLines, 0):]
	}
	if !anyHas(lines, unreachableSymptoms, lookupSymptoms, refusedSymptoms) && !refusesSocket(lines) {
		return nil
	}
	return []Obstacle{NoLoopback()}
}

// NoLoopback is the obstacle of a sandbox that has no private network, with the remedy if this machine has one.
func NoLoopback() Obstacle {
	cause := "the sandbox has no network here, not even localhost"
	if remedy := NamespaceRemedy(); remedy != "" {
		cause += ", for lack of user namespaces (" + strings.TrimSuffix(remedy, ".") + ")"
	}
	return Obstacle{Cause: cause, Flag: NetworkFlag}
}

func refusesSocket(lines []string) bool {
	socketWords := []string{"socket", "listen", "connect", "proxy", "bind"}
	return anyHas(lines, forbiddenSymptoms) && anyHas(lines, socketWords)
}

// anyHas reports whether any of the lines has any of the phrases, which are in lower case.
func anyHas(lines []string, phraseLists ...[]string) bool {
	lower := strings.ToLower(strings.Join(lines, "\n"))
	phrases := slices.Concat(phraseLists...)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(lower, phrase) })
}
