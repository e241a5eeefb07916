package sandbox

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/proc"
)

// ensureLauncher starts the launcher unless it is running, with namespaces if the machine allows
// them. The caller holds s.mu.
func (s *Sandbox) ensureLauncher() error {
	if s.launcher != nil {
		return nil
	}
	if err := Available(); err != nil {
		return err
	}

	abi, _ := landlockABI() // Available has just made this call.
	if s.IsForProgram {
		s.setup = setup{Spec: s.Spec, ABI: min(abi, s.maxABI)}
		return s.startLauncher()
	}

	spec := s.complete()
	s.setup = setup{
		Spec:           spec,
		ReadOnlyInTemp: spec.readOnlyInTemp(),
		ABI:            min(abi, s.maxABI),
		Namespaces:     true,
	}
	s.namespaceErr = s.startLauncher()
	if s.namespaceErr == nil {
		return nil
	}
	return s.startWithoutNamespaces()
}

func (s *Sandbox) startWithoutNamespaces() error {
	s.setup.Namespaces = false
	s.setup.Spec.closeUnguardedRepositories()
	s.setup.Spec.pointAtCopies()

	// Landlock cannot take anything out of a writable folder, so a temp folder that holds what
	// must be protected gives way to a private one inside it.
	temp := s.setup.Spec.Temp
	if len(s.setup.ReadOnlyInTemp) > 0 || holdsAny(temp, s.setup.Spec.Hidden) {
		dir, err := os.MkdirTemp(temp, "bamboo-")
		if err != nil {
			return err
		}
		s.setup.Spec.Temp = dir
		s.setup.Spec.Variables = proc.SetVariables(s.setup.Spec.Variables, "TMPDIR="+dir)
		s.privateTemp = dir
	}

	if err := s.startLauncher(); err != nil {
		return fmt.Errorf("cannot start the sandbox: %w; pass --sandbox none to do without", err)
	}
	return nil
}

// startLauncher runs this program again as a launcher, and waits until it has confined itself.
func (s *Sandbox) startLauncher() error {
	conn, launcherEnd, err := socketPair()
	if err != nil {
		return err
	}
	defer launcherEnd.Close()
	sockets, launcherSockets, err := socketPair()
	if err != nil {
		return errors.Join(err, conn.Close())
	}
	defer launcherSockets.Close()
	keeper, launcherKeeper, err := socketPair()
	if err != nil {
		return errors.Join(err, conn.Close(), sockets.Close())
	}
	defer launcherKeeper.Close()

	attr := proc.OwnSession()
	if s.setup.Namespaces {
		addNamespaces(attr, s.Network)
	}
	launcher, err := os.StartProcess("/proc/self/exe", []string{launcherName}, &os.ProcAttr{
		Dir:   "/",
		Env:   []string{"GOMAXPROCS=2", "GORACE=atexit_sleep_ms=0"},
		Files: []*os.File{launcherEnd, launcherEnd, launcherEnd, socketsFD: launcherSockets, keeperFD: launcherKeeper},
		Sys:   attr,
	})
	_ = launcherEnd.Close() // If the launcher dies, its socket must hang up.
	if err != nil {
		return errors.Join(paths.Cause(err), conn.Close(), sockets.Close(), keeper.Close())
	}
	s.launcher = launcher
	s.conn = conn
	s.loopback = newLoopback(launcher, sockets)
	s.keeper = newKeeperConn(keeper)

	s.guard.open(s.setup.Spec, s.setup.Namespaces)
	if err := s.sendSetup(); err != nil {
		s.stopLauncher()
		return err
	}
	return nil
}

// sendSetup tells the launcher how to confine itself, and waits for its answer.
func (s *Sandbox) sendSetup() error {
	if err := gob.NewEncoder(s.conn).Encode(s.setup); err != nil {
		return err
	}
	_, err := receiveReport(gob.NewDecoder(s.conn))
	return err
}

// stopLauncher closes the launcher's socket, at which it ends its commands and exits.
func (s *Sandbox) stopLauncher() {
	if s.launcher == nil {
		return
	}
	_ = s.conn.Close()
	_, _ = s.launcher.Wait()
	s.loopback.close()
	s.keeper.close()
	s.guard.close()
	s.launcher = nil

	if s.privateTemp != "" {
		_ = os.RemoveAll(s.privateTemp)
		s.privateTemp = ""
	}
}

// addNamespaces makes a process start in namespaces of its own, with the capabilities that it needs
// to mount file systems and raise the loopback there.
func addNamespaces(attr *syscall.SysProcAttr, shareNetwork bool) {
	attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS
	if !shareNetwork {
		attr.Cloneflags |= unix.CLONE_NEWNET
	}

	attr.UidMappings = identityMap("uid_map", os.Geteuid())
	attr.GidMappings = identityMap("gid_map", os.Getegid())
	mapsSeveralGroups := len(attr.GidMappings) > 0 && attr.GidMappings[0].Size > 1
	attr.GidMappingsEnableSetgroups = os.Geteuid() == 0 && mapsSeveralGroups

	attr.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN}
}

// identityMap maps ids to themselves: one's own or, for root, all that there are, so that root keeps
// its rights over a checkout that belongs to someone else.
func identityMap(file string, ownID int) []syscall.SysProcIDMap {
	table, err := os.ReadFile("/proc/self/" + file)
	if err != nil || os.Geteuid() != 0 {
		return []syscall.SysProcIDMap{{ContainerID: ownID, HostID: ownID, Size: 1}}
	}

	// A row holds the first id of a range in our namespace, the same in the one above, and its size.
	var ranges []syscall.SysProcIDMap
	for row := range slices.Chunk(strings.Fields(string(table)), 3) {
		first, _ := strconv.Atoi(row[0])
		size, _ := strconv.Atoi(row[2])
		ranges = append(ranges, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
	}
	return ranges
}

func socketPair() (ours, theirs *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	return os.NewFile(uintptr(fds[0]), "sandbox"), os.NewFile(uintptr(fds[1]), "sandbox"), nil
}
