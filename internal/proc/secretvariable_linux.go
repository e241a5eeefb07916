package proc

import (
	"bytes"
	"errors"
	"os"
	"strconv"
)

// eraseFirstValue overwrites a variable in the memory that /proc/PID/environ shows. Go keeps a copy of its own.
func eraseFirstValue(name string) error {
	start, err := environmentAddress()
	if err != nil {
		return err
	}
	environment, err := os.ReadFile("/proc/self/environ")
	if err != nil {
		return err
	}
	memory, err := os.OpenFile("/proc/self/mem", os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer memory.Close()

	address := start
	for entry := range bytes.SplitAfterSeq(environment, []byte{0}) {
		if bytes.HasPrefix(entry, []byte(name+"=")) {
			if _, err := memory.WriteAt(make([]byte, len(entry)), address); err != nil {
				return err
			}
		}
		address += int64(len(entry))
	}
	return nil
}

func environmentAddress() (int64, error) {
	const environmentStartField = 47
	fields, err := statusFields(os.Getpid())
	if err != nil {
		return 0, err
	}
	if len(fields) <= environmentStartField {
		return 0, errors.New("the kernel does not say where the environment is")
	}
	return strconv.ParseInt(fields[environmentStartField], 10, 64)
}
