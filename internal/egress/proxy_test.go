package egress

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
)

// rig is a proxy in front of a made-up network. Names resolve by a table, and every connection goes to the
// test's own servers, whatever its address: to the TLS one on port 443, and otherwise to the plain one.
type rig struct {
	t       *testing.T
	network Network
	address string

	mu  sync.Mutex
	log []string
}

func newRig(t *testing.T) *rig {
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s %s%s %s%s", r.Method, r.Host, r.URL, r.Header.Get("Proxy-Authorization"), body)
	})
	plain := httptest.NewServer(echo)
	t.Cleanup(plain.Close)
	secure := httptest.NewUnstartedServer(echo)
	secure.Config.ErrorLog = silentLog()
	secure.StartTLS()
	t.Cleanup(secure.Close)

	r := &rig{t: t}
	r.network = Network{
		Upstream: func(*url.URL) (*url.URL, error) { return nil, nil },
		Resolve:  r.resolve,
		Dial: func(_ context.Context, network, address string) (net.Conn, error) {
			r.note("dial " + address)
			if strings.HasSuffix(address, ":443") {
				return net.Dial(network, secure.Listener.Addr().String())
			}
			return net.Dial(network, plain.Listener.Addr().String())
		},
	}
	return r
}

func (r *rig) resolve(_ context.Context, _, host string) ([]netip.Addr, error) {
	r.note("resolve " + host)
	table := map[string][]string{
		"site.test":  {"203.0.113.1"},
		"inner.test": {"10.0.0.1"},
		"named.test": {"10.0.0.2"},
		"mixed.test": {"203.0.113.1", "::ffff:10.0.0.1"},
	}
	var addrs []netip.Addr
	for _, address := range table[host] {
		addrs = append(addrs, netip.MustParseAddr(address))
	}
	if addrs == nil {
		return nil, &net.DNSError{Name: host, Err: "no such host"}
	}
	return addrs, nil
}

func (r *rig) note(happening string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.log = append(r.log, happening)
}

// expectLog checks all that has been resolved, dialled and refused since it was last called.
func (r *rig) expectLog(want ...string) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Equal(r.log, want) {
		r.t.Errorf("got %q, want %q", r.log, want)
	}
	r.log = nil
}

// start serves a proxy that refuses denied.test, and any private address but that of named.test.
func (r *rig) start() *rig {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		r.t.Fatal(err)
	}
	proxy := &Proxy{
		Network: r.network,
		Admit: func(_ context.Context, request Request) (Admission, error) {
			host, _, _ := net.SplitHostPort(request.Address)
			if host == "denied.test" || request.Private && host != "named.test" {
				r.note("refuse " + request.Address)
				return Admission{}, errors.New("not " + request.Address)
			}
			return Admission{}, nil
		},
	}
	r.address = listener.Addr().String()
	go proxy.Serve(r.t.Context(), listener)
	return r
}

// send writes raw bytes to the proxy, and returns all that comes back.
func (r *rig) send(request string) string {
	r.t.Helper()
	conn, err := net.Dial("tcp", r.address)
	if err != nil {
		r.t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprint(conn, request)
	answer, _ := io.ReadAll(conn)
	return string(answer)
}

// get fetches a URL through the proxy. A server name, if given, is sent in place of the URL's host.
func (r *rig) get(address, serverName string) string {
	transport := &http.Transport{
		Proxy:             http.ProxyURL(&url.URL{Scheme: "http", Host: r.address}),
		TLSClientConfig:   &tls.Config{InsecureSkipVerify: true, ServerName: serverName},
		DisableKeepAlives: true,
	}
	response, err := (&http.Client{Transport: transport}).Get(address)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, body)
}

func includes(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("no %q in %q", want, got)
	}
}

func TestAHostIsResolvedOnceAndDialledByAddress(t *testing.T) {
	r := newRig(t).start()

	includes(t, r.get("http://Site.test./a?b;c", ""), "200 GET Site.test./a?b;c")
	r.expectLog("resolve site.test", "dial 203.0.113.1:80")

	includes(t, r.get("https://site.test/a", ""), "200 GET site.test/a")
	r.expectLog("resolve site.test", "dial 203.0.113.1:443")
}

func TestARefusedHostIsNotEvenResolved(t *testing.T) {
	r := newRig(t).start()

	includes(t, r.get("http://DENIED.test./", ""), "403 bamboo: not denied.test:80")
	includes(t, r.get("https://denied.test/", ""), "Forbidden")
	r.expectLog("refuse denied.test:80", "refuse denied.test:443")
}

func TestPrivateAddressesAreAdmittedApart(t *testing.T) {
	r := newRig(t).start()

	includes(t, r.get("http://inner.test/", ""), "403 bamboo: not inner.test:80")
	r.expectLog("resolve inner.test", "refuse inner.test:80")

	includes(t, r.get("https://mixed.test/", ""), "Forbidden")
	r.expectLog("resolve mixed.test", "refuse mixed.test:443")

	includes(t, r.get("http://[::ffff:10.0.0.1]/", ""), "403")
	r.expectLog("refuse 10.0.0.1:80")

	includes(t, r.get("https://named.test/", ""), "200")
	r.expectLog("resolve named.test", "dial 10.0.0.2:443")
}

func TestAnotherNameCannotRideOnAnAdmittedOne(t *testing.T) {
	r := newRig(t).start()

	if got := r.get("https://site.test/", "denied.test"); strings.HasPrefix(got, "200") {
		t.Errorf("the greeting for denied.test got through: %s", got)
	}
	r.expectLog("resolve site.test", "dial 203.0.113.1:443", "refuse denied.test:443")

	answer := r.send("POST http://site.test/a HTTP/1.1\r\nHost: denied.test\r\nProxy-Authorization: x\r\n" +
		"Connection: close\r\nContent-Length: 4\r\n\r\nbody")
	includes(t, answer, "POST site.test/a body")
}

func TestATunnelCarriesOtherProtocols(t *testing.T) {
	r := newRig(t).start()

	// The client does not wait for the proxy's answer before it speaks.
	answer := r.send("CONNECT site.test:8080 HTTP/1.1\r\n\r\nGET /early HTTP/1.0\r\nHost: h\r\n\r\n")
	includes(t, answer, "GET h/early")
	r.expectLog("resolve site.test", "dial 203.0.113.1:8080")
}

func TestWhatIsNoHostIsABadRequest(t *testing.T) {
	r := newRig(t).start()

	lines := []string{
		"GET /", "GET unix:///run/app.sock", "GET ftp://site.test/", "GET http://*.test/", "GET http://127.1/",
		"CONNECT /run/app.sock", "CONNECT site.test", "CONNECT site.test:0", "CONNECT unix:app.sock",
	}
	for _, line := range lines {
		includes(t, r.send(line+" HTTP/1.0\r\n\r\n"), " 400 ")
	}
	r.expectLog()

	includes(t, r.get("http://missing.test/", ""), "502 bamboo: lookup missing.test: no such host")
}

func TestTheUsersOwnProxyIsChained(t *testing.T) {
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != "Basic bWU6cHc=" { // me:pw
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\n\r\nupstream got %s %s", r.Method, r.RequestURI)
	}))
	t.Cleanup(upstream.Close)

	chained := func(user *url.Userinfo) *rig {
		r := newRig(t)
		r.network.Dial = new(net.Dialer).DialContext
		r.network.Upstream = func(*url.URL) (*url.URL, error) {
			return &url.URL{Scheme: "http", User: user, Host: upstream.Listener.Addr().String()}, nil
		}
		return r.start()
	}

	r := chained(url.UserPassword("me", "pw"))
	includes(t, r.get("http://outside.test/a", ""), "upstream got GET http://outside.test/a")
	includes(t, r.send("CONNECT outside.test:22 HTTP/1.0\r\n\r\n"), "upstream got CONNECT outside.test:22")
	includes(t, r.send("CONNECT inner.test:443 HTTP/1.0\r\n\r\n"), " 403 ")
	includes(t, r.get("http://denied.test/", ""), "403")

	includes(t, chained(nil).send("CONNECT outside.test:22 HTTP/1.0\r\n\r\n"), "your proxy answers HTTP 407")
}

func TestARelayedClientMayFinishSendingFirst(t *testing.T) {
	listen := func() net.Listener {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = listener.Close() })
		return listener
	}
	server := listen()
	go func() {
		conn, err := server.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		count, _ := io.Copy(io.Discard, conn)
		fmt.Fprintln(conn, count, "bytes")
	}()
	front := listen()
	go Relay(t.Context(), front, func(context.Context) (net.Conn, error) {
		return net.Dial("tcp", server.Addr().String())
	})

	client, err := net.Dial("tcp", front.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	fmt.Fprint(client, strings.Repeat("x", 300_000))
	if err := closeWrite(client); err != nil {
		t.Fatal(err)
	}
	answer, _ := bufio.NewReader(client).ReadString('\n')
	includes(t, answer, "300000 bytes")
}
