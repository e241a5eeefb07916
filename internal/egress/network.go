// Package egress makes connections on behalf of a model and its commands, to checked addresses only.
package egress

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"time"

	"golang.org/x/net/http/httpproxy"
)

const (
	dialTimeout    = 10 * time.Second
	maxHeaderBytes = 1 << 20
)

// Network is how names are resolved and connections made.
type Network struct {
	Resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial    Dialer
	// Upstream returns the user's own proxy for an address, or nil if the address is reached directly.
	Upstream func(*url.URL) (*url.URL, error)
}

// Dialer makes a connection, as [net.Dialer.DialContext] does.
type Dialer func(ctx context.Context, network, address string) (net.Conn, error)

// AddressCheck is shown the addresses of a host before any is dialled, and refuses the host with an error.
type AddressCheck func([]netip.Addr) error

// SystemNetwork is the machine's own, with the proxy that the environment names.
func SystemNetwork() Network {
	dialer := &net.Dialer{Timeout: dialTimeout}
	return Network{
		Resolve:  net.DefaultResolver.LookupNetIP,
		Dial:     dialer.DialContext,
		Upstream: upstreamFromEnvironment,
	}
}

func upstreamFromEnvironment(target *url.URL) (*url.URL, error) {
	settings := httpproxy.FromEnvironment()
	forAll := cmp.Or(os.Getenv("ALL_PROXY"), os.Getenv("all_proxy"))
	settings.HTTPProxy = cmp.Or(settings.HTTPProxy, forAll)
	settings.HTTPSProxy = cmp.Or(settings.HTTPSProxy, forAll)
	return settings.ProxyFunc()(target)
}

// Transport returns a transport for one request to target.
func (n Network) Transport(ctx context.Context, target *url.URL, check AddressCheck) (*http.Transport, error) {
	address, ok := AddressOf(target)
	if !ok {
		return nil, fmt.Errorf("%s is not an http:// or https:// address", target.Redacted())
	}
	upstream, err := n.Upstream(target)
	if err != nil {
		return nil, err
	}
	if upstream == nil {
		return DirectTransport(func(ctx context.Context, _, _ string) (net.Conn, error) {
			return n.dialChecked(ctx, address, check)
		}), nil
	}

	if err := n.checkForUpstream(ctx, address, check); err != nil {
		return nil, err
	}
	transport := DirectTransport(n.Dial)
	transport.Proxy = http.ProxyURL(upstream)
	return transport, nil
}

// DirectTransport returns a transport for one request, over whatever connection dial makes.
func DirectTransport(dial Dialer) *http.Transport {
	return &http.Transport{
		DialContext:            dial,
		DisableKeepAlives:      true,
		MaxResponseHeaderBytes: maxHeaderBytes,
	}
}

// Connect opens a connection to HOST:PORT, through the user's proxy for HTTPS if there is one.
func (n Network) Connect(ctx context.Context, address string, check AddressCheck) (net.Conn, error) {
	target := &url.URL{Scheme: "https", Host: address}
	upstream, err := n.Upstream(target)
	if err != nil {
		return nil, err
	}
	if upstream == nil {
		return n.dialChecked(ctx, address, check)
	}

	if err := n.checkForUpstream(ctx, address, check); err != nil {
		return nil, err
	}
	return n.tunnel(ctx, upstream, address)
}

// dialChecked connects to the very addresses that it has checked, so a name cannot be made to point
// elsewhere in between. It tries them in turn.
func (n Network) dialChecked(ctx context.Context, address string, check AddressCheck) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addrs, err := n.addresses(ctx, host)
	if err != nil {
		return nil, err
	}
	if err := check(addrs); err != nil {
		return nil, err
	}

	var lastErr error
	for _, addr := range addrs {
		conn, err := n.Dial(ctx, "tcp", net.JoinHostPort(addr.String(), port))
		if err == nil {
			return conn, nil
		}
		lastErr = err
	}
	return nil, lastErr
}

// checkForUpstream checks what a name means here, which is all that can be known when another proxy will resolve it.
func (n Network) checkForUpstream(ctx context.Context, address string, check AddressCheck) error {
	host, _, _ := net.SplitHostPort(address)
	addrs, err := n.addresses(ctx, host)
	if err != nil {
		return nil // Behind a proxy, a machine often cannot resolve outside names.
	}
	return check(addrs)
}

func (n Network) addresses(ctx context.Context, host string) ([]netip.Addr, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr.Unmap()}, nil
	}
	addrs, err := n.Resolve(ctx, "ip", host)
	for i, addr := range addrs {
		addrs[i] = addr.Unmap()
	}
	return addrs, err
}
