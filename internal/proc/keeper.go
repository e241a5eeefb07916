package proc

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// stopArgument is the first argument with which this program stops the sessions that follow, and does nothing else.
const stopArgument = "bamboo-stop-sessions"

// keeperScript reads lists of sessions until its input ends, which happens however this program does. If the last
// list is not empty, it has this program stop them. A shell does the waiting, since it is far cheaper to start.
const keeperScript = `while read -r line; do left=$line; done; [ -z "$left" ] || exec "$0" ` + stopArgument + ` $left`

// The stopping takes over in init rather than in main, so that it works in any program that links this package.
func init() {
	if len(os.Args) < 2 || os.Args[1] != stopArgument {
		return
	}
	var sessions []*session
	for _, argument := range os.Args[2:] {
		if id, err := strconv.Atoi(argument); err == nil && id > 1 {
			sessions = append(sessions, newSession(id, time.Time{}))
		}
	}
	together(sessions, (*session).stop)
	os.Exit(0)
}

// keeper holds the unconfined commands of this program. Confined ones have the sandbox's launcher for that.
var keeper sessionKeeper

// sessionKeeper sees to it that no session that it holds outlives this program.
type sessionKeeper struct {
	mu       sync.Mutex
	sessions []*session
	// shell runs keeperScript on what is written to lists. Both are nil until the first command, and on a system
	// that has no /bin/sh.
	shell *exec.Cmd
	lists io.WriteCloser
}

// StopAll ends the unconfined commands that are still held, for a program that is about to exit. Without it
// they end a moment after the program.
func StopAll() {
	keeper.mu.Lock()
	sessions := slices.Clone(keeper.sessions)
	keeper.mu.Unlock()
	together(sessions, (*session).stop)

	keeper.mu.Lock()
	defer keeper.mu.Unlock()
	if keeper.shell != nil {
		_, _ = fmt.Fprintln(keeper.lists) // If this fails, the shell has gone already.
		keeper.closeShell()
	}
}

// prepare starts the shell ahead of a command, so that the command is not left unkept meanwhile.
func (k *sessionKeeper) prepare() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.shell == nil {
		k.startShell()
	}
}

// keep holds a session until it has ended.
func (k *sessionKeeper) keep(s *session) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.sessions = append(k.sessions, s)
	k.sendList()

	go func() {
		<-s.ended
		k.release(s)
	}()
}

// release lets a session outlive this program, if it is held.
func (k *sessionKeeper) release(s *session) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if i := slices.Index(k.sessions, s); i >= 0 {
		k.sessions = slices.Delete(k.sessions, i, i+1)
		k.sendList()
	}
}

// sendList tells the shell of the sessions, or a new shell if that one has been killed.
func (k *sessionKeeper) sendList() {
	var ids []string
	for _, s := range k.sessions {
		ids = append(ids, strconv.Itoa(s.id))
	}
	for attempt := 0; attempt < 2 && k.shell != nil; attempt++ {
		if _, err := fmt.Fprintln(k.lists, strings.Join(ids, " ")); err == nil {
			return
		}
		k.closeShell()
		k.startShell()
	}
}

// startShell reports no failure. Commands must run all the same, and are still stopped at every orderly end.
func (k *sessionKeeper) startShell() {
	program, err := os.Executable()
	if err != nil {
		return
	}
	shell := exec.Command("/bin/sh", "-c", keeperScript, program)
	shell.Dir = "/"
	shell.Env = []string{}
	shell.SysProcAttr = OwnSession() // A signal to this program's group must not reach it.
	lists, err := shell.StdinPipe()
	if err != nil {
		return
	}
	if err := shell.Start(); err != nil {
		return
	}
	k.shell = shell
	k.lists = lists
}

func (k *sessionKeeper) closeShell() {
	_ = k.lists.Close()
	_ = k.shell.Wait()
	k.shell = nil
	k.lists = nil
}
