package sandbox

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/bamboo/bamboo/internal/proc"
)

// launcherName is the argv[0] under which this program is a launcher and nothing else.
const launcherName = "bamboo-sandbox"

// init rather than main, so that any program that links this package can be its own launcher.
func init() {
	if len(os.Args) != 1 || os.Args[0] != launcherName {
		return
	}
	// Confinement is per thread, and children inherit it. The main thread stays outside, which puts
	// the launcher beyond the reach of its commands' signals.
	go func() {
		runtime.LockOSThread()
		serve(os.Stdin)
		os.Exit(0)
	}()
	select {}
}

// report is what the launcher says: that it is ready, that a command has started, or that it has ended.
type report struct {
	Error     string
	PID, Code int
}

func (r *report) receive(from *gob.Decoder) error {
	if err := from.Decode(r); err != nil {
		return fmt.Errorf("the sandbox has stopped: %w", err)
	}
	if r.Error != "" {
		return errors.New(r.Error)
	}
	return nil
}

// serve confines the calling thread and starts commands from it, until bamboo goes away.
func serve(conn *os.File) {
	var s setup
	err := gob.NewDecoder(conn).Decode(&s)
	if err == nil {
		err = confine(&s)
	}
	if err != nil {
		_ = gob.NewEncoder(conn).Encode(report{Error: err.Error()})
		return
	}
	_ = gob.NewEncoder(conn).Encode(report{})
	var running []*proc.Process
	for {
		control, files, ok := receiveFiles(conn)
		if !ok {
			break
		}
		running = slices.DeleteFunc(running, func(p *proc.Process) bool { return !p.Alive() })
		if p := launch(control, files); p != nil {
			running = append(running, p)
		}
	}
	var wg sync.WaitGroup
	for _, p := range running {
		wg.Go(p.Stop)
	}
	wg.Wait()
}

func receiveFiles(conn *os.File) (control *os.File, files proc.Files, ok bool) {
	const count = 1 + len(files)
	buf := make([]byte, unix.CmsgSpace(4*count))
	_, n, _, _, err := unix.Recvmsg(int(conn.Fd()), make([]byte, 1), buf, unix.MSG_CMSG_CLOEXEC)
	if err != nil || n == 0 {
		return nil, files, false
	}
	messages, err := unix.ParseSocketControlMessage(buf[:n])
	if err != nil {
		return nil, files, false
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if err != nil || len(fds) != count {
		return nil, files, false
	}
	for i := range files {
		files[i] = os.NewFile(uintptr(fds[i+1]), "")
	}
	return os.NewFile(uintptr(fds[0]), ""), files, true
}

// launch starts the command that control describes. Reports are not checked: if bamboo has gone,
// serve is about to find out.
func launch(control *os.File, files proc.Files) *proc.Process {
	var c proc.Command
	var p *proc.Process
	err := gob.NewDecoder(control).Decode(&c)
	if err == nil {
		p, err = proc.Unconfined{}.Start(c, files) // as confined as this thread
	}
	for _, f := range files {
		_ = f.Close()
	}
	reports := gob.NewEncoder(control)
	if err != nil {
		_ = reports.Encode(report{Error: err.Error()})
		_ = control.Close()
		return nil
	}
	_ = reports.Encode(report{PID: p.PID()})
	go func() {
		_ = reports.Encode(report{Code: p.Wait()})
		_ = control.Close()
	}()
	return p
}

func confine(s *setup) error {
	if s.Namespaces {
		if err := errors.Join(mountAll(s), raiseLoopback(s)); err != nil {
			return err
		}
	}
	// Without this a command could trace the confined thread, and so write the memory of the others.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	return errors.Join(landlock(s), dropCapabilities(), seccomp(s))
}

func raiseLoopback(s *setup) error {
	if s.Spec.Network {
		return nil
	}
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return os.NewSyscallError("socket", err)
	}
	defer unix.Close(fd)
	request, _ := unix.NewIfreq("lo") // the name is short enough
	request.SetUint16(unix.IFF_UP)
	return os.NewSyscallError("raising the loopback", unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request))
}

// dropCapabilities leaves root only what builds and archives need to handle files. With
// no_new_privs, no program can get the rest back.
func dropCapabilities() error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var had [2]unix.CapUserData
	if err := unix.Capget(&header, &had[0]); err != nil {
		return os.NewSyscallError("capget", err)
	}
	var keep uint32
	if os.Geteuid() == 0 {
		keep = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID | 1<<unix.CAP_NET_BIND_SERVICE
	}
	left := [2]unix.CapUserData{{Effective: had[0].Effective & keep, Permitted: had[0].Permitted & keep}}
	return os.NewSyscallError("capset", unix.Capset(&header, &left[0]))
}
