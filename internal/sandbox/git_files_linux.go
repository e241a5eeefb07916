package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/bamboo/bamboo/internal/gitrepo"
	"github.com/bamboo/bamboo/internal/paths"
)

// openFolder opens a folder that commands can write, such that no link of theirs leads out of it.
func openFolder(path string) (*os.Root, error) {
	folder, err := openExactly(path, unix.O_PATH|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return os.OpenRoot("/proc/self/fd/" + strconv.Itoa(int(folder.Fd())))
}

// readOrdinaryFile reads an ordinary file that no link leads to.
func readOrdinaryFile(path string) (string, error) {
	file, err := openExactly(path, paths.ReadFlags)
	if err != nil {
		return "", err
	}
	defer file.Close()

	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return "", errors.New("it is not an ordinary file")
	}
	data, err := paths.ReadAll(file, gitrepo.MaxConfigBytes)
	return string(data), err
}

// createFile writes a file that does not exist yet.
func createFile(folder *os.Root, name, content string, mode fs.FileMode) error {
	file, err := folder.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = folder.Remove(name)
	}
	return err
}

// replaceFile puts a new file in the place of another, all at once.
func replaceFile(folder *os.Root, name, content string, mode fs.FileMode) error {
	temp := name + ".new"
	_ = folder.RemoveAll(temp)
	if err := createFile(folder, temp, content, mode); err != nil {
		return err
	}
	return folder.Rename(temp, name)
}

// isStillAt reports whether an open file is the one at a path.
func isStillAt(file *os.File, path string) bool {
	open, errOpen := file.Stat()
	present, errPresent := os.Lstat(path)
	return errOpen == nil && errPresent == nil && os.SameFile(open, present)
}
