package egress

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"slices"
	"time"
)

const (
	// maxRequestHeader is the most that a client may send before its request is judged.
	maxRequestHeader = 64 << 10
	// headerTimeout is how long a client may take over that.
	headerTimeout = time.Minute
)

// Proxy is an HTTP proxy that makes only the connections that Admit lets through. It tunnels any protocol
// by CONNECT, forwards plain HTTP, and dials nothing but TCP.
type Proxy struct {
	Network Network
	// Admit refuses a request with an error, whose text the client gets with status 403. It is called before the
	// host's name is resolved, so a refused name reaches no DNS server either.
	Admit func(context.Context, Request) (Admission, error)
	// Unreachable, if set, is told why a host that was admitted could not be reached. Few clients show that.
	Unreachable func(Request, error)
}

// Request is a client's wish for a connection.
type Request struct {
	// Address is HOST:PORT, as [Canonical] spells it.
	Address string
	// Private is true if the host has been admitted once, and has turned out to be on a private network or
	// on this machine.
	Private bool
	// Via is the address at which the client reached the proxy.
	Via netip.Addr
}

// Admission says how to reach a host that has been admitted. The zero value is over the network.
type Admission struct {
	// Dial, if set, makes the connection in place of the network, with no further check.
	Dial Dialer
}

// refusal is an error of Admit's, as opposed to a failure to connect.
type refusal struct{ error }

// Serve answers the listener's clients. When ctx ends it closes the listener and every connection, and returns.
func (p *Proxy) Serve(ctx context.Context, listener net.Listener) {
	server := &http.Server{
		Handler:           http.HandlerFunc(p.answer),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		MaxHeaderBytes:    maxRequestHeader,
		ReadHeaderTimeout: headerTimeout,
		IdleTimeout:       headerTimeout,
		ErrorLog:          silentLog(),
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	_ = server.Serve(limitConnections(listener)) // Its error only says that it has been closed.
}

// silentLog keeps net/http from writing its clients' faults over the user's terminal.
func silentLog() *log.Logger { return log.New(io.Discard, "", 0) }

func (p *Proxy) answer(w http.ResponseWriter, r *http.Request) {
	address, ok := AddressOf(r.URL)
	if r.Method == http.MethodConnect {
		address, ok = Canonical(r.URL.Hostname(), r.URL.Port())
	}
	if !ok {
		http.Error(w, "bamboo's proxy takes CONNECT HOST:PORT, or a whole http:// address", http.StatusBadRequest)
		return
	}

	local := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	request := Request{Address: address, Via: local.AddrPort().Addr().Unmap()}
	admission, err := p.admit(r.Context(), request)
	switch {
	case err != nil:
		p.fail(w, r, request, err)
	case r.Method == http.MethodConnect:
		p.tunnel(w, r, request, admission)
	default:
		p.forward(w, r, request, admission)
	}
}

func (p *Proxy) admit(ctx context.Context, request Request) (Admission, error) {
	admission, err := p.Admit(ctx, request)
	if err != nil {
		return Admission{}, refusal{err}
	}
	return admission, nil
}

// checkAddresses returns a check that has a host admitted a second time if any of its addresses is private.
func (p *Proxy) checkAddresses(ctx context.Context, request Request) AddressCheck {
	return func(addrs []netip.Addr) error {
		if !slices.ContainsFunc(addrs, IsPrivate) && !slices.ContainsFunc(addrs, isOwn) {
			return nil
		}
		request.Private = true
		_, err := p.admit(ctx, request)
		return err
	}
}

// forward passes on one plain HTTP request. Its Host header is that of its URL, whatever the client sent.
func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, request Request, admission Admission) {
	transport, err := p.transport(r, request, admission)
	if err != nil {
		p.fail(w, r, request, err)
		return
	}
	transport.DisableCompression = true

	forwarder := httputil.ReverseProxy{
		// The query is passed on as it came, even if it does not parse.
		Rewrite:       func(pair *httputil.ProxyRequest) { pair.Out.URL.RawQuery = pair.In.URL.RawQuery },
		Transport:     transport,
		FlushInterval: -1,
		ErrorHandler:  func(w http.ResponseWriter, _ *http.Request, err error) { p.fail(w, r, request, err) },
		ErrorLog:      silentLog(),
	}
	forwarder.ServeHTTP(w, r)
}

func (p *Proxy) transport(r *http.Request, request Request, admission Admission) (*http.Transport, error) {
	if admission.Dial != nil {
		return DirectTransport(admission.Dial), nil
	}
	return p.Network.Transport(r.Context(), r.URL, p.checkAddresses(r.Context(), request))
}

// tunnel joins a client to a host.
func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request, request Request, admission Admission) {
	ctx := r.Context()
	host, err := p.connect(ctx, request, admission)
	if err != nil {
		p.fail(w, r, request, err)
		return
	}
	defer host.Close()

	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	if _, err := io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n"); err != nil {
		return
	}

	// Hosts share servers, and TLS picks one by the name in its greeting. So that name must be admitted too.
	admitName := func(name string) error {
		_, port, _ := net.SplitHostPort(request.Address)
		named, ok := Canonical(name, port)
		if !ok {
			return errors.New("the greeting names no host")
		}
		if named == request.Address || admission.Dial != nil {
			return nil
		}
		_, err := p.Admit(ctx, Request{Address: named, Via: request.Via})
		return err
	}
	early, _ := buffered.Peek(buffered.Reader.Buffered())
	join(ctx, screenGreeting(client, early, admitName), host)
}

func (p *Proxy) connect(ctx context.Context, request Request, admission Admission) (net.Conn, error) {
	if admission.Dial != nil {
		return admission.Dial(ctx, "tcp", request.Address)
	}
	return p.Network.Connect(ctx, request.Address, p.checkAddresses(ctx, request))
}

func (p *Proxy) fail(w http.ResponseWriter, r *http.Request, request Request, err error) {
	if refused, ok := errors.AsType[refusal](err); ok {
		http.Error(w, "bamboo: "+refused.Error(), http.StatusForbidden)
		return
	}
	if p.Unreachable != nil && r.Context().Err() == nil {
		p.Unreachable(request, err)
	}
	http.Error(w, "bamboo: "+err.Error(), http.StatusBadGateway)
}
