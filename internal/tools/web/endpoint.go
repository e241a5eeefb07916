package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"
	"syscall"

	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/tools"
)

// Endpoint is an address that the model knows only by name.
type Endpoint struct {
	URL     string
	Methods []string // the first is the default; none means GET
	Headers map[string]string
}

func (e Endpoint) methods() []string {
	if len(e.Methods) == 0 {
		return methods[:1]
	}
	return e.Methods
}

func (w *Web) prepareEndpoint(a args, r request) (_ *tools.Action, err error) {
	e, known := w.Endpoints[a.Endpoint]
	if !known {
		return nil, fmt.Errorf("there is no endpoint %q; the endpoints are %q", a.Endpoint, slices.Sorted(maps.Keys(w.Endpoints)))
	}
	if r.method = cmp.Or(r.method, e.methods()[0]); !slices.Contains(e.methods(), r.method) {
		return nil, fmt.Errorf("endpoint %s allows only %s", a.Endpoint, strings.Join(e.methods(), ", "))
	}
	if r.url, err = below(e.URL, a.Path); err != nil {
		return nil, err
	}
	for name, value := range e.Headers {
		r.header.Set(name, value)
	}
	return &tools.Action{
		Endpoint: a.Endpoint, Writes: r.writes(),
		Preview: func() (string, error) { return r.method + " " + a.Endpoint + " " + a.Path + "\n" + a.Body, nil },
		Run: func(ctx context.Context, _ tools.Permit) (tools.Result, error) {
			res, err := w.send(ctx, r, true) // no redirects: the secrets would follow them
			if err != nil {
				return tools.Result{}, fmt.Errorf("endpoint %s failed: %s", a.Endpoint, withoutAddress(err))
			}
			res.header.Del("Location")
			result := res.result(nil)
			result.Text = e.hide(result.Text)
			return result, nil
		},
	}, nil
}

// below adds a model's path and query to a base URL, of which it can change nothing.
func below(base, more string) (*url.URL, error) {
	u, err := url.Parse(base)
	if err != nil {
		return nil, errors.New("the endpoint's URL is malformed")
	}
	extra, err := url.Parse("/" + strings.TrimLeft(more, "/"))
	if err != nil || strings.Contains(extra.Path, "..") || strings.Contains(extra.Path, `\`) || strings.Contains(more, "://") && !strings.Contains(more, "?") {
		return nil, errors.New("path must be a path below the endpoint, with no .. in it")
	}
	if extra.Path != "/" {
		u = u.JoinPath(extra.EscapedPath())
	}
	query := extra.Query()
	for name := range u.Query() {
		query.Del(name)
	}
	u.RawQuery = strings.Trim(u.RawQuery+"&"+query.Encode(), "&")
	return u, nil
}

// hide masks what a server may echo of the endpoint's address and headers.
func (e Endpoint) hide(response string) string {
	var secrets secret.Set
	secrets.Add(e.URL)
	if u, err := url.Parse(e.URL); err == nil {
		password, _ := u.User.Password()
		for _, part := range slices.Concat([]string{u.Host, u.RawQuery, password}, slices.Concat(slices.Collect(maps.Values(u.Query()))...)) {
			secrets.Add(part)
		}
		for segment := range strings.SplitSeq(u.Path, "/") {
			if len(segment) >= 16 || strings.ContainsAny(segment, "0123456789") { // a token, not a word
				secrets.Add(segment)
			}
		}
	}
	secrets.AddPrivateHeaders(e.Headers)
	return secrets.Hide(response)
}

// withoutAddress says how a request failed, but not where it went.
func withoutAddress(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	} else if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "its host was not found"
	} else if late, ok := errors.AsType[timeoutError](err); ok {
		return late.Error()
	}
	return "the connection failed"
}
