package sandbox

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/proc"
)

// Sandbox is the [proc.Runner] that confines commands with Landlock, seccomp and, where they are allowed,
// namespaces. All its commands are children of one launcher, started on first use: that pays for
// the set-up once, lets them share a loopback, and ends them if bamboo is killed.
type Sandbox struct {
	Spec
	// maxABI lets tests behave as an older kernel.
	maxABI int

	mu          sync.Mutex
	launcher    *os.Process
	conn        *os.File
	setup       setup
	noNamespace error
	privateTemp string
}

// setup is what the launcher is told when it starts.
type setup struct {
	Spec       Spec
	NotTemp    []string
	ABI        int
	Namespaces bool
}

// New returns a sandbox, which starts nothing until it is used.
func New(spec Spec) *Sandbox { return &Sandbox{Spec: spec, maxABI: abiUnixSockets} }

// Available returns why commands cannot be confined on this machine, or nil.
func Available() error {
	if _, err := ll.LandlockGetABIVersion(); err != nil {
		return fmt.Errorf("this kernel has no Landlock, or a container forbids it (%w)", err)
	}
	if _, err := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0); err != nil || auditArch == 0 {
		return errors.New("there is no seccomp filter for this kernel or processor")
	}
	return nil
}

// Support starts the sandbox to see what it can do.
func (s *Sandbox) Support() (Support, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.ensure(); err != nil {
		return Support{}, err
	}
	abi, _ := ll.LandlockGetABIVersion()
	support := Support{Backend: fmt.Sprintf("Landlock ABI %d, seccomp", abi)}
	gap := func(missing bool, what string) {
		if missing {
			support.Gaps = append(support.Gaps, what)
		}
	}
	if s.setup.Namespaces {
		support.Backend += ", user namespaces"
	}
	gap(!s.setup.Namespaces, fmt.Sprintf("no user namespaces (%v): commands have no loopback, "+
		"and can change .git/hooks, .git/config, .bamboo and the modes of any of your files", s.noNamespace))
	gap(s.setup.ABI < abiRefer, "commands cannot move files between folders")
	gap(s.setup.ABI < abiTruncate && !s.setup.Namespaces, "commands can empty any of your files")
	gap(s.setup.ABI < abiScopes, "commands can signal your other processes")
	gap(s.setup.ABI < abiUnixSockets, "without --network commands have no Unix sockets, even in the workspace")
	return support, nil
}

// Start implements [proc.Runner].
func (s *Sandbox) Start(c proc.Command, files proc.Files) (*proc.Process, error) {
	closeNull, err := files.Fill()
	if err != nil {
		return nil, err
	}
	defer closeNull()
	// Each command has a socket of its own, on which it is described and its end is reported.
	control, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	temp, err := s.send(theirs, files)
	_ = theirs.Close()
	if temp != "" {
		c.Env = append(slices.DeleteFunc(slices.Clone(c.Env), func(e string) bool { return strings.HasPrefix(e, "TMPDIR=") }), "TMPDIR="+temp)
	}
	reports := gob.NewDecoder(control)
	var started report
	if err == nil {
		err = gob.NewEncoder(control).Encode(c)
	}
	if err == nil {
		err = started.receive(reports)
	}
	if err != nil {
		return nil, errors.Join(err, control.Close())
	}
	p, finish := proc.Adopt(started.PID)
	go func() {
		defer control.Close()
		ended := report{}
		if ended.receive(reports) != nil {
			ended.Code = -1
		}
		finish(ended.Code)
	}()
	return p, nil
}

// send hands a command's descriptors to the launcher, and returns the TMPDIR that it needs, if any.
func (s *Sandbox) send(control *os.File, files proc.Files) (temp string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	rights := unix.UnixRights(int(control.Fd()), int(files[0].Fd()), int(files[1].Fd()), int(files[2].Fd()))
	for range 2 { // the launcher may have been killed
		if err = s.ensure(); err != nil {
			return "", err
		}
		if err = unix.Sendmsg(int(s.conn.Fd()), []byte{0}, rights, nil, unix.MSG_NOSIGNAL); err == nil {
			return s.privateTemp, nil
		}
		s.stop()
	}
	return "", fmt.Errorf("the sandbox has stopped: %w", err)
}

// ensure starts the launcher, with namespaces if the machine allows them.
func (s *Sandbox) ensure() error {
	if s.launcher != nil {
		return nil
	}
	if err := Available(); err != nil {
		return err
	}
	abi, _ := ll.LandlockGetABIVersion()
	spec := s.complete()
	s.setup = setup{Spec: spec, NotTemp: spec.notTemp(), ABI: min(abi, s.maxABI), Namespaces: true}
	if s.noNamespace = s.launch(); s.noNamespace == nil {
		return nil
	}
	s.setup.Namespaces = false
	// Landlock cannot take anything out of a writable folder, so a temp folder that holds what
	// must be protected gives way to a private one inside it.
	if len(s.setup.NotTemp) > 0 || slices.ContainsFunc(spec.Hidden, func(path string) bool { return paths.Within(spec.Temp, path) }) {
		dir, err := os.MkdirTemp(spec.Temp, "bamboo-")
		if err != nil {
			return err
		}
		s.setup.Spec.Temp, s.privateTemp = dir, dir
	}
	if err := s.launch(); err != nil {
		return fmt.Errorf("cannot start the sandbox: %w; pass --sandbox none to do without", err)
	}
	return nil
}

func (s *Sandbox) launch() error {
	conn, theirs, err := socketPair()
	if err != nil {
		return err
	}
	attr := proc.OwnSession()
	if s.setup.Namespaces {
		attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS
		if !s.Network {
			attr.Cloneflags |= unix.CLONE_NEWNET
		}
		attr.UidMappings, attr.GidMappings = identity("uid_map", os.Geteuid()), identity("gid_map", os.Getegid())
		attr.GidMappingsEnableSetgroups = os.Geteuid() == 0 && len(attr.GidMappings) > 0 && attr.GidMappings[0].Size > 1
		attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN}
	}
	s.launcher, err = os.StartProcess("/proc/self/exe", []string{launcherName},
		&os.ProcAttr{Dir: "/", Env: []string{"GOMAXPROCS=2", "GORACE=atexit_sleep_ms=0"}, Files: []*os.File{theirs, theirs, theirs}, Sys: attr})
	_ = theirs.Close()
	if err != nil {
		return errors.Join(paths.Cause(err), conn.Close())
	}
	s.conn = conn
	if err = gob.NewEncoder(conn).Encode(s.setup); err == nil {
		err = new(report).receive(gob.NewDecoder(conn))
	}
	if err != nil {
		s.stop()
	}
	return err
}

// identity maps ids to themselves: one's own or, for root, all that there are, so that root keeps
// its rights over a checkout that belongs to someone else.
func identity(file string, own int) (ranges []syscall.SysProcIDMap) {
	table, err := os.ReadFile("/proc/self/" + file)
	if os.Geteuid() != 0 || err != nil {
		return []syscall.SysProcIDMap{{ContainerID: own, HostID: own, Size: 1}}
	}
	for row := range slices.Chunk(strings.Fields(string(table)), 3) {
		first, _ := strconv.Atoi(row[0])
		size, _ := strconv.Atoi(row[2])
		ranges = append(ranges, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
	}
	return ranges
}

// stop closes the launcher's socket, at which it ends its commands and exits.
func (s *Sandbox) stop() {
	if s.launcher != nil {
		_ = s.conn.Close()
		_, _ = s.launcher.Wait()
		s.launcher = nil
	}
}

// Close ends the launcher and its commands.
func (s *Sandbox) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stop()
	if s.privateTemp != "" {
		_ = os.RemoveAll(s.privateTemp)
		s.privateTemp = ""
	}
}

func socketPair() (a, b *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	return os.NewFile(uintptr(fds[0]), "sandbox"), os.NewFile(uintptr(fds[1]), "sandbox"), nil
}
