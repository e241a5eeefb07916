package paths

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"github.com/bamboo/bamboo/internal/text"
)

// ReadFlags opens a file for reading without waiting, as opening a named pipe otherwise does.
const ReadFlags = os.O_RDONLY | syscall.O_NONBLOCK

// ErrTooLarge is wrapped by errors about input past its limit.
var ErrTooLarge = errors.New("over the limit")

// FileError is a fault of one file. Its message starts with the path.
type FileError struct {
	Path string
	Err  error
}

func (e *FileError) Error() string { return e.Path + ": " + e.Err.Error() }
func (e *FileError) Unwrap() error { return e.Err }

// Fault returns what is wrong with a file, for a message that names the file itself.
func Fault(path string, err error) error {
	if fileErr, ok := errors.AsType[*FileError](err); ok && fileErr.Path == path {
		return fileErr.Err
	}
	return err
}

// ReadFile reads a file that the user named, of at most limit bytes. A pipe is read too, which
// makes the shell's <(command) work. Its error is a [FileError].
func ReadFile(path string, limit int) ([]byte, error) {
	f, err := os.OpenFile(path, ReadFlags, 0)
	if err != nil {
		return nil, &FileError{Path: path, Err: Cause(err)}
	}
	defer f.Close()

	data, err := ReadAll(f, limit)
	if err != nil {
		return nil, &FileError{Path: path, Err: Cause(err)}
	}
	return data, nil
}

// ReadText is [ReadFile] for text, which it returns as [text.Clean] does.
func ReadText(path string, limit int) (string, error) {
	data, err := ReadFile(path, limit)
	if err != nil {
		return "", err
	}
	content, err := text.Clean(data)
	if err != nil {
		return "", &FileError{Path: path, Err: err}
	}
	return content, nil
}

// ReadAll reads r to its end, and stops with [ErrTooLarge] once it has more than limit bytes.
func ReadAll(r io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if len(data) > limit {
		return data[:limit], fmt.Errorf("it is %w of %s", ErrTooLarge, text.Size(limit))
	}
	return data, err
}

// Cause drops the system call and path from err, for messages that name the path themselves.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// ReadVersioned decodes one of bamboo's own JSON files into value, of which version is the field that has the format.
// It refuses a format later than newest.
func ReadVersioned(path string, value any, version *int, newest int) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, value); err != nil || *version > newest {
		return fmt.Errorf("%s is damaged or from a newer bamboo; delete it, or upgrade", path)
	}
	return nil
}
