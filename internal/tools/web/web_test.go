package web

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/bamboo/bamboo/internal/egress"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/tools"
)

func servePages(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/page":
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprint(w, `<meta charset="gbk"><script>x()</script><h1>`+"\xd6\xd0"+`</h1><a href="/next">a_b</a>`)
	case "/latin":
		w.Header().Set("Content-Type", "text/plain; charset=iso-8859-1")
		fmt.Fprint(w, "caf\xe9")
	case "/undeclared":
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, strings.Repeat(" ", 1100)+`"中"`)
	case "/binary":
		w.Header().Set("Content-Type", "application/octet-stream")
		fmt.Fprint(w, "\x00\x01")
	case "/bomb":
		w.Header().Set("Content-Encoding", "gzip")
		compressor := gzip.NewWriter(w)
		fmt.Fprint(compressor, strings.Repeat("a", 1e6))
		_ = compressor.Close()
	case "/stall":
		<-r.Context().Done()
	case "/to":
		http.Redirect(w, r, r.URL.Query().Get("url"), http.StatusFound)
	case "/loop":
		http.Redirect(w, r, "/loop", http.StatusFound)
	default:
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s %s auth=%s type=%s body=%s",
			r.Method, r.URL, r.Header.Get("Authorization"), r.Header.Get("Content-Type"), body)
	}
}

// newNetwork returns a network in which names resolve by a table, and every connection goes to the
// test's own server, whatever the address.
func newNetwork(t *testing.T) egress.Network {
	server := httptest.NewServer(http.HandlerFunc(servePages))
	t.Cleanup(server.Close)

	addresses := map[string]string{
		"site.test":   "203.0.113.1",
		"other.test":  "203.0.113.2",
		"denied.test": "203.0.113.3",
		"inner.test":  "10.0.0.1",
		"named.test":  "10.0.0.2",
	}
	return egress.Network{
		Upstream: func(*url.URL) (*url.URL, error) { return nil, nil },
		Resolve: func(_ context.Context, _, host string) ([]netip.Addr, error) {
			address, known := addresses[host]
			if !known {
				return nil, &net.DNSError{Name: host, Err: "no such host"}
			}
			return []netip.Addr{netip.MustParseAddr(address)}, nil
		},
		Dial: func(_ context.Context, network, address string) (net.Conn, error) {
			if _, err := netip.ParseAddrPort(address); err != nil {
				t.Errorf("%s was dialled by name, and so resolved twice", address)
			}
			return net.Dial(network, server.Listener.Addr().String())
		},
	}
}

func newWeb(t *testing.T) *Web {
	return &Web{
		Timeout:  time.Minute,
		MaxBytes: 5000,
		Network:  newNetwork(t),
		Endpoints: map[string]Endpoint{
			"hook": {
				URL:     "http://inner.test/T0123456789/?token=hunter2hunter2",
				Methods: []string{"POST"},
				Headers: map[string]string{"Authorization": "Bearer swordfish"},
			},
			"lost": {URL: "http://unknown.test/"},
		},
	}
}

// judge stands in for the gate. It denies one host, allows one by name, and allows the rest.
func judge(_ context.Context, action *tools.Action) (tools.Permit, error) {
	if action.Host == "denied.test:80" {
		return tools.Permit{}, errors.New("denied")
	}
	return tools.Permit{NamedHost: action.Host == "named.test:80", Extend: judge}, nil
}

func run(ctx context.Context, web *Web, a args) (tools.Result, error) {
	action, err := web.Tool().Prepare(llm.JSON(a))
	if err != nil {
		return tools.Result{}, err
	}
	permit, err := judge(ctx, action)
	if err != nil {
		return tools.Result{}, err
	}
	return action.Run(ctx, permit)
}

// checkCall makes a call, and looks for want in its output followed by its error.
func checkCall(t *testing.T, web *Web, a args, want string) {
	t.Helper()
	result, err := run(t.Context(), web, a)
	if got := fmt.Sprint(result.Text, " error: ", err); !strings.Contains(got, want) {
		t.Errorf("%+v: got %.300q, want %q", a, got, want)
	}
}

func TestRequests(t *testing.T) {
	auth := map[string]string{"Authorization": "mine"}
	tests := []struct {
		args args
		want string
	}{
		{
			args{URL: "http://site.test/x", Method: "patch", Body: `{"a":1}`, Headers: auth},
			`PATCH /x auth=mine type=application/json body={"a":1}`,
		},
		{args{URL: "http://site.test/", Headers: map[string]string{"A": "b\r\nC: d"}}, "cannot be sent"},

		// Bodies.
		{args{URL: "http://site.test/page"}, "text/html\n\n# 中\n\n[a_b](http://site.test/next)"},
		{args{URL: "http://site.test/latin"}, "café"},
		{args{URL: "http://site.test/undeclared"}, `"中"`},
		{args{URL: "http://site.test/binary"}, "[2 bytes of binary data]"},
		{args{URL: "http://site.test/bomb"}, "cut short: it is over the limit of 5 kB"},

		// Redirects.
		{args{URL: "http://site.test/loop"}, "stopped after 10 redirects"},
		{args{URL: "http://site.test/to?url=/x", Headers: auth}, "auth=mine"},
		{
			args{URL: "http://site.test/to?url=http://other.test/x", Method: "POST", Body: "b", Headers: auth},
			"GET /x auth= type= body= ",
		},
		{args{URL: "http://site.test/to?url=http://DENIED.test.:080/"}, ": denied"},
		{args{URL: "http://site.test/to?url=file:///etc/hosts"}, "not an http"},

		// Private addresses.
		{args{URL: "http://named.test/to?url=http://inner.test/"}, "inner.test is a private address (10.0.0.1)"},
		{args{URL: "http://named.test/x"}, "HTTP 200"},
		{args{URL: "http://[::ffff:127.0.0.1]/"}, "a private address"},

		// Endpoints.
		{
			args{Endpoint: "hook", Path: "more?token=x&b=c", Headers: auth},
			"POST /[redacted]/more?[redacted]&b=c auth=[redacted] ",
		},
		{args{Endpoint: "hook", Path: "%2e%2e/admin"}, "no .. in it"},
		{args{Endpoint: "hook", Method: "DELETE"}, "allows only POST"},
		{args{Endpoint: "lost"}, "endpoint lost failed: its host was not found"},
	}

	web := newWeb(t)
	for _, test := range tests {
		checkCall(t, web, test.args, test.want)
	}
}

func TestASilentServerTimesOut(t *testing.T) {
	web := newWeb(t)
	web.Timeout = 50 * time.Millisecond
	checkCall(t, web, args{URL: "http://site.test/stall"}, "timed out after 50ms")
}

// Each of these pages would take the converter minutes or gigabytes.
func TestCostlyPagesAreReduced(t *testing.T) {
	pages := []string{
		"<table><tr><td colspan=100000 rowspan=10000>x</td></tr></table>",
		strings.Repeat("<ul><li>", 200) + strings.Repeat("<p>x</p>", 20_000),
		strings.Repeat("<div><blockquote>", 300) + "<script>y</script>" + strings.Repeat("x<br>", 100_000),
		"<table><tr>" + strings.Repeat("<td>x", 2000) + strings.Repeat("<tr><td>x", 2000),
	}
	for _, page := range pages {
		got := markdown(page, "")
		if !strings.Contains(got, "x") {
			t.Errorf("%.40s: the text is lost", page)
		}
		if strings.Contains(got, "y") {
			t.Errorf("%.40s: the script is shown", page)
		}
		if len(got) > len(page) {
			t.Errorf("%.40s: %d bytes became %d", page, len(page), len(got))
		}
	}
}
