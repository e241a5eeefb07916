//go:build !linux

package standin

import (
	"context"
	"errors"
)

// Supported is true where commands can be given access.
const Supported = false

func (*Broker) open(context.Context) error { return errors.ErrUnsupported }
