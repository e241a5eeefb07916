//go:build !linux

package proc

import "errors"

func eraseFirstValue(string) error { return errors.ErrUnsupported }
