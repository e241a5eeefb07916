package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"golang.org/x/net/proxy"
)

// tunnel asks the user's own proxy for a connection to HOST:PORT.
func (n Network) tunnel(ctx context.Context, upstream *url.URL, address string) (net.Conn, error) {
	if upstream.Scheme != "http" && upstream.Scheme != "https" {
		return tunnelBySOCKS(ctx, upstream, address)
	}

	upstreamAddress, ok := AddressOf(upstream)
	if !ok {
		return nil, fmt.Errorf("the address of your proxy, %s, is malformed", upstream.Redacted())
	}
	conn, err := n.Dial(ctx, "tcp", upstreamAddress)
	if err != nil {
		return nil, fmt.Errorf("your proxy cannot be reached: %w", err)
	}
	if upstream.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: upstream.Hostname()})
	}

	keepOpen := context.AfterFunc(ctx, func() { _ = conn.Close() })
	defer keepOpen()
	if err := requestTunnel(conn, upstream.User, address); err != nil {
		_ = conn.Close()
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return conn, nil
}

// requestTunnel sends CONNECT and reads the answer, but nothing of what the host sends after it.
func requestTunnel(conn net.Conn, user *url.Userinfo, address string) error {
	request := &http.Request{
		Method: http.MethodConnect,
		URL:    &url.URL{Opaque: address},
		Host:   address,
		Header: http.Header{},
	}
	if user != nil {
		password, _ := user.Password()
		credentials := base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
		request.Header.Set("Proxy-Authorization", "Basic "+credentials)
	}
	if err := request.Write(conn); err != nil {
		return err
	}

	header := byteByByte{io.LimitReader(conn, maxHeaderBytes)}
	//nolint:bodyclose // What follows the header is the tunnel, which closing the body would read.
	response, err := http.ReadResponse(bufio.NewReader(header), request)
	if err != nil {
		return fmt.Errorf("your proxy gave no answer: %w", err)
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("your proxy answers HTTP %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}

// byteByByte keeps a buffered reader from reading ahead.
type byteByByte struct{ from io.Reader }

func (b byteByByte) Read(p []byte) (int, error) { return b.from.Read(p[:min(len(p), 1)]) }

func tunnelBySOCKS(ctx context.Context, upstream *url.URL, address string) (net.Conn, error) {
	dialer, err := proxy.FromURL(upstream, &net.Dialer{Timeout: dialTimeout})
	if err != nil {
		return nil, fmt.Errorf("your proxy is not an http, https or socks5 one: %w", err)
	}
	return dialer.(proxy.ContextDialer).DialContext(ctx, "tcp", address)
}
