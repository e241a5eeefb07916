package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/paths"
)

// Network is how names are resolved and connections made.
type Network struct {
	Resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, network, address string) (net.Conn, error)
	Proxy   func(*http.Request) (*url.URL, error)
}

// SystemNetwork is the machine's own, with the proxy that the environment names.
func SystemNetwork() Network {
	return Network{net.DefaultResolver.LookupNetIP, (&net.Dialer{Timeout: 10 * time.Second}).DialContext, http.ProxyFromEnvironment}
}

type timeoutError time.Duration

func (e timeoutError) Error() string { return "timed out after " + time.Duration(e).String() }

// send makes one request. It connects to the very addresses that it has checked, so a name cannot
// be made to point elsewhere in between.
func (w *Web) send(ctx context.Context, r request, allowPrivate bool) (*response, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, w.Timeout, timeoutError(w.Timeout))
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, r.method, r.url.String(), strings.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	req.Header = r.header.Clone()
	req.Header.Del("Accept-Encoding") // so that the transport decompresses
	if password, ok := r.url.User.Password(); ok {
		req.SetBasicAuth(r.url.User.Username(), password)
	}
	transport := &http.Transport{DisableKeepAlives: true, MaxResponseHeaderBytes: 1 << 20, DialContext: w.Network.dialChecked(allowPrivate)}
	if proxy, err := w.Network.Proxy(req); err != nil {
		return nil, err
	} else if proxy != nil { // the proxy resolves the name, so all that can be checked is what it means here
		if _, err := w.Network.check(ctx, r.url.Hostname(), allowPrivate); errors.Is(err, errPrivate) {
			return nil, err
		}
		transport.Proxy, transport.DialContext = http.ProxyURL(proxy), w.Network.Dial
	}
	res, err := transport.RoundTrip(req)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	defer res.Body.Close()
	body, err := paths.ReadAll(res.Body, w.MaxBytes)
	if err != nil && len(body) == 0 {
		return nil, cmp.Or(context.Cause(ctx), err)
	} else if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
	}
	return &response{code: res.StatusCode, header: res.Header, body: body, cut: err}, nil
}

func (n Network) dialChecked(allowPrivate bool) func(context.Context, string, string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (conn net.Conn, err error) {
		host, port, _ := net.SplitHostPort(address)
		addrs, err := n.check(ctx, host, allowPrivate)
		for _, addr := range addrs {
			if conn, err = n.Dial(ctx, network, net.JoinHostPort(addr.Unmap().String(), port)); err == nil {
				break
			}
		}
		return conn, err
	}
}

var errPrivate = errors.New("a private address")

func (n Network) check(ctx context.Context, host string, allowPrivate bool) ([]netip.Addr, error) {
	addr, err := netip.ParseAddr(host)
	addrs := []netip.Addr{addr}
	if err != nil {
		if addrs, err = n.Resolve(ctx, "ip", host); err != nil {
			return nil, err
		}
	}
	if i := slices.IndexFunc(addrs, isPrivate); i >= 0 && !allowPrivate {
		return nil, fmt.Errorf("%s is %w (%s)", host, errPrivate, addrs[i].Unmap())
	}
	return addrs, nil
}

// isPrivate is true of every address that is not an ordinary one on the internet, and of those
// that can carry such an address inside them.
func isPrivate(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	if bytes := addr.As16(); netip.MustParsePrefix("64:ff9b::/96").Contains(addr) { // NAT64
		addr = netip.AddrFrom4([4]byte(bytes[12:]))
	}
	return !addr.IsGlobalUnicast() || addr.IsPrivate() || slices.ContainsFunc([]string{
		"0.0.0.0/8", "100.64.0.0/10", "168.63.129.16/32", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4",
		"::/96", "64:ff9b:1::/48", "2001::/32", "2002::/16", "fec0::/10",
	}, func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(addr) })
}
