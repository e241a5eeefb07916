package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/bamboo/bamboo/internal/proc"
)

// Sandbox is the [proc.Runner] that confines commands with Landlock, seccomp and, where they are allowed,
// namespaces. All its commands are children of one launcher, started on first use: that pays for
// the set-up once, lets them share a loopback, and ends them if bamboo is killed.
type Sandbox struct {
	Spec
	// maxABI lets tests behave as an older kernel.
	maxABI int
	guard  gitGuard

	mu           sync.Mutex
	launcher     *os.Process // nil unless it has been started
	conn         *os.File    // the socket to the launcher
	loopback     *Loopback   // the way into the launcher's network
	keeper       *keeperConn // the way to the launcher's mounts
	setup        setup       // what the launcher was told
	namespaceErr error       // why the launcher has no namespaces
	privateTemp  string      // the commands' TMPDIR, if they cannot be given the whole temp folder
}

// New returns a sandbox, which starts nothing until it is used.
func New(spec Spec) *Sandbox { return &Sandbox{Spec: spec, maxABI: abiUnixSockets} }

// Available returns why commands cannot be confined on this machine, or nil.
func Available() error {
	if _, err := landlockABI(); err != nil {
		return fmt.Errorf("this kernel has no Landlock, or a container forbids it (%w)", err)
	}
	if _, err := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0); err != nil || auditArch() == 0 {
		return errors.New("there is no seccomp filter for this kernel or processor")
	}
	return nil
}

// Support starts the sandbox to see what it can do.
func (s *Sandbox) Support() (Support, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.ensureLauncher(); err != nil {
		return Support{}, err
	}

	abi, _ := landlockABI() // The launcher could not have started if this failed.
	backend := fmt.Sprintf("Landlock ABI %d, seccomp", abi)
	if s.setup.Namespaces {
		backend += ", user namespaces"
	}
	return Support{Backend: backend, Gaps: s.gaps()}, nil
}

// gaps lists what the running launcher cannot do for lack of support from the kernel.
func (s *Sandbox) gaps() []string {
	var gaps []string
	if !s.setup.Namespaces {
		gaps = append(gaps, fmt.Sprintf("no user namespaces (%v): commands have no loopback and no allowed hosts, "+
			"and can change .git/hooks, .git/config, .bamboo and the modes of any of your files. %s",
			s.namespaceErr, NamespaceRemedy()))
	}
	if s.setup.ABI < abiRefer {
		gaps = append(gaps, "commands cannot move files between folders")
	}
	if s.setup.ABI < abiTruncate && !s.setup.Namespaces {
		gaps = append(gaps, "commands can empty any of your files")
	}
	if s.setup.ABI < abiScopes {
		gaps = append(gaps, "commands can signal your other processes")
	}
	if s.setup.ABI < abiUnixSockets {
		gaps = append(gaps, "without --network commands have no Unix sockets, even in the workspace")
	}
	return gaps
}

// Start implements [proc.Runner].
func (s *Sandbox) Start(c proc.Command, files proc.Files) (*proc.Process, error) {
	s.guard.commandStarting()
	process, err := s.start(c, files)
	if err != nil {
		s.guard.commandEnded(nil)
	}
	return process, err
}

func (s *Sandbox) start(c proc.Command, files proc.Files) (*proc.Process, error) {
	closeNull, err := files.FillWithNull()
	if err != nil {
		return nil, err
	}
	defer closeNull()

	// Each command has a socket of its own, on which it is described and its end is reported.
	control, launcherEnd, err := socketPair()
	if err != nil {
		return nil, err
	}
	spec, err := s.sendFiles(launcherEnd, files)
	_ = launcherEnd.Close()
	if err != nil {
		return nil, errors.Join(err, control.Close())
	}

	c.Env = spec.environment(c.Env)
	if err := sendCommand(control, c); err != nil {
		return nil, errors.Join(err, control.Close())
	}
	reports := json.NewDecoder(control)
	started, err := receiveReport(reports)
	if err != nil {
		return nil, errors.Join(err, control.Close())
	}

	process, finish := proc.Adopt(started.PID)
	go func() {
		defer control.Close()
		ended, err := receiveReport(reports)
		s.guard.commandEnded(process)
		if err != nil {
			finish(-1)
			return
		}
		finish(ended.Code)
	}()
	return process, nil
}

// sendFiles hands a command's descriptors to the launcher, and returns the spec that the command
// runs under.
func (s *Sandbox) sendFiles(control *os.File, files proc.Files) (Spec, error) {
	s.mu.Lock()
	defer s.mu.Unlock()

	rights := unix.UnixRights(int(control.Fd()), int(files[0].Fd()), int(files[1].Fd()), int(files[2].Fd()))

	// The launcher may have been killed since the last command, so a failure gets one more try with a new one.
	var sendErr error
	for range 2 {
		if err := s.ensureLauncher(); err != nil {
			return Spec{}, err
		}
		sendErr = s.guard.beforeCommand(s.keeper)
		if sendErr == nil {
			sendErr = unix.Sendmsg(int(s.conn.Fd()), []byte{0}, rights, nil, unix.MSG_NOSIGNAL)
		}
		if sendErr == nil {
			return s.setup.Spec, nil
		}
		s.stopLauncher()
	}
	return Spec{}, fmt.Errorf("the sandbox has stopped: %w", sendErr)
}

// Close ends the launcher and its commands.
func (s *Sandbox) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()

	s.stopLauncher()
}

// Settle does what must follow a command, and returns what the model and the user should be told, in whole
// sentences. It takes the command's output, or the end of that.
func (s *Sandbox) Settle(output string) []string { return s.guard.collect(output) }
