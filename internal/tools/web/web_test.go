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

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/tools"
)

func pages(w http.ResponseWriter, r *http.Request) {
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
		z := gzip.NewWriter(w)
		fmt.Fprint(z, strings.Repeat("a", 1e6))
		_ = z.Close()
	case "/stall":
		<-r.Context().Done()
	case "/to":
		http.Redirect(w, r, r.URL.Query().Get("url"), http.StatusFound)
	case "/loop":
		http.Redirect(w, r, "/loop", http.StatusFound)
	default:
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s %s auth=%s type=%s body=%s", r.Method, r.URL, r.Header.Get("Authorization"), r.Header.Get("Content-Type"), body)
	}
}

// Names resolve by a table, and every connection goes to the test's own server, whatever the address.
func TestRequests(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(pages))
	defer server.Close()
	names := map[string]string{"site.test": "203.0.113.1", "other.test": "203.0.113.2", "denied.test": "203.0.113.3", "inner.test": "10.0.0.1", "named.test": "10.0.0.2"}
	w := &Web{
		Timeout: time.Minute, MaxBytes: 5000,
		Endpoints: map[string]Endpoint{
			"hook": {URL: "http://inner.test/T0123456789/?token=hunter2hunter2", Methods: []string{"POST"}, Headers: map[string]string{"Authorization": "Bearer swordfish"}},
			"lost": {URL: "http://unknown.test/"},
		},
		Network: Network{
			Proxy: func(*http.Request) (*url.URL, error) { return nil, nil },
			Resolve: func(_ context.Context, _, host string) ([]netip.Addr, error) {
				if names[host] == "" {
					return nil, &net.DNSError{Name: host, Err: "no such host"}
				}
				return []netip.Addr{netip.MustParseAddr(names[host])}, nil
			},
			Dial: func(_ context.Context, network, address string) (net.Conn, error) {
				if _, err := netip.ParseAddrPort(address); err != nil {
					t.Errorf("%s was dialled by name, and so resolved twice", address)
				}
				return net.Dial(network, server.Listener.Addr().String())
			},
		},
	}
	var judge func(context.Context, *tools.Action) (tools.Permit, error)
	judge = func(_ context.Context, a *tools.Action) (tools.Permit, error) {
		if a.Host == "denied.test:80" {
			return tools.Permit{}, errors.New("denied")
		}
		return tools.Permit{NamedHost: a.Host == "named.test:80", Extend: judge}, nil
	}
	call := func(a args) string {
		var permit tools.Permit
		var result tools.Result
		action, err := w.Tool().Prepare(llm.JSON(a))
		if err == nil {
			permit, err = judge(t.Context(), action)
		}
		if err == nil {
			result, err = action.Run(t.Context(), permit)
		}
		return fmt.Sprint(result.Text, " error: ", err)
	}
	auth := map[string]string{"Authorization": "mine"}
	for _, c := range []struct {
		args args
		want string
	}{
		{args{URL: "http://site.test/x", Method: "patch", Body: `{"a":1}`, Headers: auth}, `PATCH /x auth=mine type=application/json body={"a":1}`},
		{args{URL: "http://site.test/page"}, "text/html\n\n# 中\n\n[a_b](http://site.test/next)"},
		{args{URL: "http://site.test/latin"}, "café"},
		{args{URL: "http://site.test/undeclared"}, `"中"`},
		{args{URL: "http://site.test/binary"}, "[2 bytes of binary data]"},
		{args{URL: "http://site.test/bomb"}, "cut short: it is over the limit of 5 kB"},
		{args{URL: "http://site.test/loop"}, "stopped after 10 redirects"},
		{args{URL: "http://site.test/to?url=/x", Headers: auth}, "auth=mine"},
		{args{URL: "http://site.test/to?url=http://other.test/x", Method: "POST", Body: "b", Headers: auth}, "GET /x auth= type= body= "},
		{args{URL: "http://site.test/to?url=http://DENIED.test.:080/"}, ": denied"},
		{args{URL: "http://site.test/to?url=file:///etc/hosts"}, "not an http"},
		{args{URL: "http://named.test/to?url=http://inner.test/"}, "inner.test is a private address (10.0.0.1)"},
		{args{URL: "http://named.test/x"}, "HTTP 200"},
		{args{URL: "http://[::ffff:127.0.0.1]/"}, "a private address"},
		{args{URL: "http://site.test/", Headers: map[string]string{"A": "b\r\nC: d"}}, "cannot be sent"},
		{args{Endpoint: "hook", Path: "more?token=x&b=c", Headers: auth}, "POST /[redacted]/more?[redacted]&b=c auth=[redacted] "},
		{args{Endpoint: "hook", Path: "%2e%2e/admin"}, "no .. in it"},
		{args{Endpoint: "hook", Method: "DELETE"}, "allows only POST"},
		{args{Endpoint: "lost"}, "endpoint lost failed: its host was not found"},
	} {
		if got := call(c.args); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %.300q, want %q", c.args, got, c.want)
		}
	}
	w.Timeout = 50 * time.Millisecond
	if got := call(args{URL: "http://site.test/stall"}); !strings.Contains(got, "timed out after 50ms") {
		t.Error(got)
	}
}

func TestPrivateAddresses(t *testing.T) {
	for list, want := range map[string]bool{
		"127.0.0.1 10.1.1.1 172.16.0.1 192.168.0.1 169.254.1.1 100.64.0.1 0.0.0.0 ::1 :: fe80::1%a fd00::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::": true,
		"203.0.113.1 172.32.0.1 2001:db8::1 64:ff9b::cb00:7101": false,
	} {
		for address := range strings.FieldsSeq(list) {
			if isPrivate(netip.MustParseAddr(address)) != want {
				t.Errorf("%s: private should be %t", address, want)
			}
		}
	}
}

// Each of these took the converter minutes or gigabytes.
func TestCostlyPagesAreReduced(t *testing.T) {
	for _, page := range []string{
		"<table><tr><td colspan=100000 rowspan=10000>x</td></tr></table>",
		strings.Repeat("<ul><li>", 200) + strings.Repeat("<p>x</p>", 20_000),
		strings.Repeat("<div><blockquote>", 300) + "<script>y</script>" + strings.Repeat("x<br>", 100_000),
		"<table><tr>" + strings.Repeat("<td>x", 2000) + strings.Repeat("<tr><td>x", 2000),
	} {
		if got := markdown(page, ""); !strings.Contains(got, "x") || strings.Contains(got, "y") || len(got) > len(page) {
			t.Errorf("%.40s: %d bytes became %d", page, len(page), len(got))
		}
	}
}
