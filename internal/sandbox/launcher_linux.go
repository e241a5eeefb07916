package sandbox

import (
	"encoding/gob"
	"encoding/json"
	"os"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/bamboo/bamboo/internal/proc"
)

// launcherName is the argv[0] under which this program is a launcher and nothing else.
const launcherName = "bamboo-sandbox"

// The launcher takes over in init rather than in main, so that any program that links this package
// can be its own launcher.
func init() {
	if len(os.Args) != 1 || os.Args[0] != launcherName {
		return
	}
	unix.CloseOnExec(socketsFD)
	go serveSockets(os.NewFile(socketsFD, "sockets"))

	// Confinement is per thread, and children inherit it. The main thread stays outside, which puts
	// the launcher beyond the reach of its commands' signals.
	go func() {
		runtime.LockOSThread()
		serve(os.Stdin)
		os.Exit(0)
	}()
	select {}
}

// setup is what the launcher is told when it starts.
type setup struct {
	Spec Spec
	// ReadOnlyInTemp is worked out by bamboo, since the launcher does not have its environment.
	ReadOnlyInTemp []string
	// ABI is the version of Landlock to use.
	ABI int
	// Namespaces is true if the launcher has been started in namespaces of its own.
	Namespaces bool
}

// serve confines the calling thread and starts commands from it, until bamboo goes away. The caller
// has locked the thread. A command that was started from any other goroutine would not be confined.
//
// The launcher never checks that a report was sent: if bamboo has gone, the next receive says so.
func serve(conn *os.File) {
	if err := confineAsTold(conn); err != nil {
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
		running = slices.DeleteFunc(running, (*proc.Process).Ended)
		if process := launch(control, files); process != nil {
			running = append(running, process)
		}
	}

	var stopping sync.WaitGroup
	for _, process := range running {
		stopping.Go(process.Stop)
	}
	stopping.Wait()
}

// confineAsTold reads the set-up from conn, and confines the calling thread by it.
func confineAsTold(conn *os.File) error {
	var told setup
	if err := gob.NewDecoder(conn).Decode(&told); err != nil {
		return err
	}
	return confine(&told)
}

// receiveFiles waits for the descriptors of the next command: its control socket, then its standard
// input, output and error. It reports false if bamboo has gone or has sent anything else.
func receiveFiles(conn *os.File) (control *os.File, files proc.Files, ok bool) {
	_, received := receiveDescriptors(conn, 1+len(files))
	if received == nil {
		return nil, proc.Files{}, false
	}
	return received[0], proc.Files(received[1:]), true
}

// launch starts the command that control describes, and reports there on its start and its end. It
// returns nil if the command did not start. It closes files at once, and control after the last report.
func launch(control *os.File, files proc.Files) *proc.Process {
	process, err := startCommand(control, files)
	for _, file := range files {
		_ = file.Close()
	}

	reports := json.NewEncoder(control)
	if err != nil {
		_ = reports.Encode(report{Error: err.Error()})
		_ = control.Close()
		return nil
	}

	_ = reports.Encode(report{PID: process.PID()})
	go func() {
		_ = reports.Encode(report{Code: process.Wait()})
		_ = control.Close()
	}()
	return process
}

func startCommand(control *os.File, files proc.Files) (*proc.Process, error) {
	command, err := receiveCommand(control)
	if err != nil {
		return nil, err
	}
	return proc.StartChild(command, files) // It inherits the confinement of this thread.
}
