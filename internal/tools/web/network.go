package web

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
)

const (
	dialTimeout    = 10 * time.Second
	maxHeaderBytes = 1 << 20
)

// Network is how names are resolved and connections made.
type Network struct {
	Resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, network, address string) (net.Conn, error)
	Proxy   func(*http.Request) (*url.URL, error)
}

// SystemNetwork is the machine's own, with the proxy that the environment names.
func SystemNetwork() Network {
	dialer := &net.Dialer{Timeout: dialTimeout}
	return Network{
		Resolve: net.DefaultResolver.LookupNetIP,
		Dial:    dialer.DialContext,
		Proxy:   http.ProxyFromEnvironment,
	}
}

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
	transport, err := w.Network.transport(httpReq, allowPrivate)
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
		code:    res.StatusCode,
		header:  res.Header,
		body:    body,
		bodyErr: err,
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
func (n Network) transport(req *http.Request, allowPrivate bool) (*http.Transport, error) {
	proxy, err := n.Proxy(req)
	if err != nil {
		return nil, err
	}

	transport := &http.Transport{DisableKeepAlives: true, MaxResponseHeaderBytes: maxHeaderBytes}
	if proxy == nil {
		transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			return n.dialChecked(ctx, network, address, allowPrivate)
		}
		return transport, nil
	}

	// The proxy resolves the name, so all that can be checked is what it means here.
	_, err = n.resolveChecked(req.Context(), req.URL.Hostname(), allowPrivate)
	if errors.Is(err, errPrivate) {
		return nil, err
	}
	transport.Proxy = http.ProxyURL(proxy)
	transport.DialContext = n.Dial
	return transport, nil
}

// dialChecked connects to the very addresses that it has checked, so a name cannot be made to point
// elsewhere in between. It tries them in turn.
func (n Network) dialChecked(ctx context.Context, network, address string, allowPrivate bool) (net.Conn, error) {
	host, port, _ := net.SplitHostPort(address) // The transport always gives both.
	addrs, err := n.resolveChecked(ctx, host, allowPrivate)
	if err != nil {
		return nil, err
	}

	var lastErr error
	for _, addr := range addrs {
		conn, err := n.Dial(ctx, network, net.JoinHostPort(addr.Unmap().String(), port))
		if err == nil {
			return conn, nil
		}
		lastErr = err
	}
	return nil, lastErr
}

var errPrivate = errors.New("a private address")

// resolveChecked returns the addresses of a host. Unless allowPrivate is set, it fails with errPrivate
// if any of them is private.
func (n Network) resolveChecked(ctx context.Context, host string, allowPrivate bool) ([]netip.Addr, error) {
	addrs, err := n.addresses(ctx, host)
	if err != nil {
		return nil, err
	}
	if allowPrivate {
		return addrs, nil
	}
	for _, addr := range addrs {
		if isPrivate(addr) {
			return nil, fmt.Errorf("%s is %w (%s)", host, errPrivate, addr.Unmap())
		}
	}
	return addrs, nil
}

func (n Network) addresses(ctx context.Context, host string) ([]netip.Addr, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}, nil
	}
	return n.Resolve(ctx, "ip", host)
}

// nat64Prefix holds the IPv6 addresses that stand for the IPv4 address in their last four bytes.
const nat64Prefix = "64:ff9b::/96"

// specialPrefixes are not on the internet, although [netip.Addr] takes them for global and public.
// They are parsed when needed, which keeps that out of start-up.
var specialPrefixes = []string{
	"0.0.0.0/8",        // this network
	"100.64.0.0/10",    // carrier-grade NAT
	"168.63.129.16/32", // Azure's platform services
	"192.0.0.0/24",     // IETF protocol assignments
	"198.18.0.0/15",    // benchmarking
	"240.0.0.0/4",      // reserved
	"::/96",            // IPv4-compatible
	"64:ff9b:1::/48",   // local NAT64
	"2001::/32",        // Teredo
	"2002::/16",        // 6to4
	"fec0::/10",        // site-local
}

// isPrivate is true of every address that is not an ordinary one on the internet, and of those
// that can carry such an address inside them.
func isPrivate(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	if netip.MustParsePrefix(nat64Prefix).Contains(addr) {
		bytes := addr.As16()
		addr = netip.AddrFrom4([4]byte(bytes[12:]))
	}

	if !addr.IsGlobalUnicast() || addr.IsPrivate() {
		return true
	}
	return slices.ContainsFunc(specialPrefixes, func(prefix string) bool {
		return netip.MustParsePrefix(prefix).Contains(addr)
	})
}
