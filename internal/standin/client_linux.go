package standin

import (
	"encoding/gob"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/bamboo/bamboo/internal/paths"
)

// marker is the first argument under which this program is a stand-in. The folder of the stand-ins follows, and then
// the words of the command.
const marker = "--bamboo-stand-in"

// The stand-in takes over in init rather than in main, so that any program that links this package can be its own.
func init() {
	if len(os.Args) < 4 || os.Args[1] != marker {
		return
	}
	folder, words := os.Args[2], os.Args[3:]

	answer, err := handOver(folder, words)
	switch {
	case err != nil:
		fmt.Fprintf(os.Stderr, "%s: bamboo could not be asked for its access: %v\n", words[0], err)
		os.Exit(codeRefused)
	case answer.RunHere:
		os.Exit(becomeProgram(folder, words))
	default:
		fmt.Fprint(os.Stderr, answer.Refusal)
		os.Exit(answer.Code)
	}
}

// handOver waits for the command's end. If this process is killed meanwhile, the broker sees its socket close.
func handOver(folder string, words []string) (reply, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return reply{}, err
	}
	control := os.NewFile(uintptr(pair[0]), "control")
	defer control.Close()

	err = sendDescriptors(folder, pair[1], unix.Stdin, unix.Stdout, unix.Stderr)
	_ = unix.Close(pair[1])
	if err != nil {
		return reply{}, err
	}

	dir, _ := os.Getwd() // A folder that has been removed has no files to name.
	if err := gob.NewEncoder(control).Encode(request{Words: words, Dir: dir, Env: os.Environ()}); err != nil {
		return reply{}, err
	}
	var answer reply
	err = gob.NewDecoder(control).Decode(&answer)
	return answer, err
}

func sendDescriptors(folder string, descriptors ...int) error {
	socket, err := connect(folder)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	return unix.Sendmsg(socket, []byte{0}, unix.UnixRights(descriptors...), nil, unix.MSG_NOSIGNAL)
}

// connect reaches the broker of a folder.
func connect(folder string) (socket int, err error) {
	socket, err = unix.Socket(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	err = withSocketPath(folder, func(path string) error {
		return unix.Connect(socket, &unix.SockaddrUnix{Name: path})
	})
	if err != nil {
		_ = unix.Close(socket)
	}
	return socket, err
}

// withSocketPath names the socket in a folder by a path that is short enough for an address, however long the
// folder's is.
func withSocketPath(folder string, use func(path string) error) error {
	dir, err := unix.Open(folder, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	return use(fmt.Sprintf("/proc/self/fd/%d/.socket", dir))
}

// becomeProgram runs what the shell would have found had there been no stand-ins. It returns only if it fails.
func becomeProgram(folder string, words []string) (code int) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		path := filepath.Join(dir, words[0])
		isStandIn := filepath.Dir(paths.Real("", dir)) == filepath.Dir(folder)
		if !isStandIn && isProgram(path) {
			fmt.Fprintf(os.Stderr, "%s: %v\n", path, unix.Exec(path, words, os.Environ()))
			return codeRefused
		}
	}
	fmt.Fprintf(os.Stderr, "%s: command not found\n", words[0])
	return codeNotFound
}
