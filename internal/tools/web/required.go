package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"

	"github.com/bamboo/bamboo/internal/egress"
	"github.com/bamboo/bamboo/internal/tools"
)

// Dependencies lists the endpoints, in order of name.
func (w *Web) Dependencies() []tools.Dependency {
	var all []tools.Dependency
	for _, name := range w.endpointNames() {
		endpoint := w.Endpoints[name]
		all = append(all, tools.Dependency{
			Kind:     tools.Endpoint,
			Name:     name,
			Required: endpoint.Required,
			Address:  endpoint.URL,
			Try:      func(ctx context.Context) error { return w.try(ctx, endpoint) },
		})
	}
	return all
}

// try connects to an endpoint as a request would, and hangs up. It sends no request, since even a HEAD sets off
// some webhooks and counts as a heartbeat with some monitors.
func (w *Web) try(ctx context.Context, endpoint Endpoint) error {
	ctx, cancel := context.WithTimeoutCause(ctx, w.Timeout, timeoutError(w.Timeout))
	defer cancel()

	target, err := endpoint.urlFor("")
	if err != nil {
		return err
	}
	const allowPrivate = true // The user chose the address.
	transport, err := w.transport(ctx, request{url: target}, allowPrivate)
	if err != nil {
		return errors.New(withoutAddress(err))
	}
	address, _ := egress.AddressOf(target) // There would be no transport without one.
	conn, err := transport.NewClientConn(ctx, target.Scheme, address)
	if err != nil {
		return errors.New(withoutAddress(causeOf(ctx, err)))
	}
	_ = conn.Close()
	return nil
}

// outage returns what shows that a request failed through no fault of its own, or nil. It names no address.
func outage(res *response, sendErr error) error {
	if sendErr != nil {
		return errors.New(withoutAddress(sendErr))
	}
	if res.code >= http.StatusInternalServerError {
		return fmt.Errorf("it answers HTTP %d %s", res.code, http.StatusText(res.code))
	}
	if _, broke := errors.AsType[*net.OpError](res.bodyErr); broke || errors.Is(res.bodyErr, io.ErrUnexpectedEOF) {
		return errors.New("the connection was lost")
	}
	return nil
}
