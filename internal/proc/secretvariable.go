package proc

import "os"

// TakeVariable returns a variable and removes it, so that no process which this one starts can come by it. The error
// says why others of the same account can still read it, in the environment that this process started with.
func TakeVariable(name string) (string, error) {
	value, isSet := os.LookupEnv(name)
	if !isSet {
		return "", nil
	}
	if err := os.Unsetenv(name); err != nil {
		return value, err
	}
	return value, eraseFirstValue(name)
}
