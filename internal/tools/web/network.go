package web

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"time"

	"github.com/bamboo/bamboo/internal/egress"
	"github.com/bamboo/bamboo/internal/paths"
)

var errPrivate = errors.New("a private address")

type timeoutError time.Duration

func (e timeoutError) Error() string { return "timed out after " + time.Duration(e).String() }

// send makes one request. A body that breaks off is not an error, as long as some of it has come.
func (w *Web) send(ctx context.Context, req request, allowPrivate bool) (*response, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, w.Timeout, timeoutError(w.Timeout))
	defer cancel()

	httpReq, err := req.httpRequest(ctx)
	if err != nil {
		return nil, err
	}
	transport, err := w.transport(ctx, req, allowPrivate)
	if err != nil {
		return nil, err
	}
	res, err := transport.RoundTrip(httpReq)
	if err != nil {
		return nil, causeOf(ctx, err)
	}
	defer res.Body.Close()

	body, err := paths.ReadAll(res.Body, w.MaxBytes)
	if err != nil {
		err = causeOf(ctx, err)
	}
	if err != nil && len(body) == 0 {
		return nil, err
	}
	return &response{
		code:            res.StatusCode,
		header:          res.Header,
		body:            body,
		bodyErr:         err,
		showsAllHeaders: req.localPort != 0 || req.method == http.MethodHead || req.method == http.MethodOptions,
	}, nil
}

// causeOf returns why ctx has ended if it has, which says more than the err that followed from it.
func causeOf(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	return err
}

// transport returns a transport for one request.
func (w *Web) transport(ctx context.Context, req request, allowPrivate bool) (*http.Transport, error) {
	if req.toOwnServer != nil && req.toOwnServer() {
		return egress.DirectTransport(func(_ context.Context, network, address string) (net.Conn, error) {
			conn, err := w.OwnServers.DialOwnServer(ctx, req.localPort)
			if err != nil && allowPrivate {
				// The user has named this host, and a port may be served with no listener to be seen,
				// as by a container.
				return w.Network.Dial(ctx, network, address)
			}
			return conn, err
		}), nil
	}

	return w.Network.Transport(ctx, req.url, func(addrs []netip.Addr) error {
		private := slices.IndexFunc(addrs, egress.IsPrivate)
		if private < 0 || allowPrivate {
			return nil
		}
		return fmt.Errorf("%s is %w (%s)", req.url.Hostname(), errPrivate, addrs[private])
	})
}
