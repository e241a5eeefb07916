package provider

import (
	"context"
	"net/http"
	"net/url"
	"sync/atomic"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/trace"
)

// keyHeader is a way in which a server takes a key.
type keyHeader struct {
	name   string
	scheme string // with the space after it
}

var (
	bearerHeader = keyHeader{name: "Authorization", scheme: "Bearer "}
	apiKeyHeader = keyHeader{name: "X-Api-Key"}
)

// authorizer is the transport of a provider. It adds the key, and whatever else goes with every request, last of all.
// If the key is refused it renews it, and then tries the other header that the server might take, each once.
type authorizer struct {
	next http.RoundTripper
	key  *renewableKey
	// signer, if set, takes the place of the key.
	signer signer
	// keyHeaders has one or two. Only one is sent at a time, because some gateways refuse both together.
	keyHeaders []keyHeader
	headers    map[string]string
	// forbidsExpired is true of AWS, which answers expired credentials with 403. Elsewhere that may be a safety block.
	forbidsExpired bool
	// user and query are those of the base URL.
	user  *url.Userinfo
	query string

	// inUse is an index into keyHeaders. It is proven once a model has answered.
	inUse  atomic.Int32
	proven atomic.Bool
}

// fetchCredentials must come before any request.
func (a *authorizer) fetchCredentials(ctx context.Context) error {
	if a.signer != nil {
		return a.signer.check(ctx)
	}
	return a.key.fetch(ctx)
}

// RoundTrip implements [http.RoundTripper].
func (a *authorizer) RoundTrip(req *http.Request) (*http.Response, error) {
	send := a.sendWithKey
	if a.signer != nil {
		send = a.sendSigned
	}
	res, err := send(req)
	if err == nil && res.StatusCode == http.StatusOK && req.Method == http.MethodPost {
		a.proven.Store(true)
	}
	return res, err
}

func (a *authorizer) sendSigned(req *http.Request) (*http.Response, error) {
	res, err := a.send(req, keyHeader{}, "")
	if !a.mayHaveExpired(res) {
		return res, err
	}
	res.Body.Close()
	a.signer.forget()
	return a.send(req, keyHeader{}, "")
}

func (a *authorizer) sendWithKey(req *http.Request) (*http.Response, error) {
	proven := a.proven.Load()
	key := a.key.current()
	header := a.inUse.Load()
	res, err := a.send(req, a.keyHeaders[header], key)

	if a.mayHaveExpired(res) {
		renewed, renewErr := a.key.renew(req.Context(), key)
		if renewErr != nil {
			res.Body.Close()
			return nil, renewErr
		}
		if renewed != key {
			res.Body.Close()
			key = renewed
			res, err = a.send(req, a.keyHeaders[header], key)
		}
	}

	if refusesKey(res) && key != "" && !proven && len(a.keyHeaders) > 1 {
		res = a.tryOtherHeader(req, 1-header, key, res)
	}
	return res, err
}

// tryOtherHeader returns the answer to the request with its key in another header or, if that is no better, the
// refusal of the first. It closes the one that it does not return.
func (a *authorizer) tryOtherHeader(req *http.Request, other int32, key string, refusal *http.Response) *http.Response {
	res, err := a.send(req, a.keyHeaders[other], key)
	if err != nil {
		return refusal
	}
	if refusesKey(res) {
		res.Body.Close()
		return refusal
	}
	refusal.Body.Close()
	a.inUse.Store(other)
	return res
}

// send makes a copy of the request, with a body of its own, so that it can be sent again.
func (a *authorizer) send(original *http.Request, header keyHeader, key string) (*http.Response, error) {
	req := original.Clone(original.Context())
	if original.GetBody != nil {
		body, err := original.GetBody()
		if err != nil {
			return nil, err
		}
		req.Body = body
	}

	if a.query != "" && req.URL.RawQuery != "" {
		req.URL.RawQuery += "&"
	}
	req.URL.RawQuery += a.query
	if a.user != nil {
		password, _ := a.user.Password()
		req.SetBasicAuth(a.user.Username(), password)
	}
	if key != "" {
		req.Header.Set(header.name, header.scheme+key)
	}
	for name, value := range a.headers {
		req.Header.Set(name, value)
	}
	if a.signer != nil {
		if err := a.signer.sign(req); err != nil {
			// The service that issues them may be down for only a moment.
			message := "the credentials could not be renewed: " + err.Error()
			return nil, &llm.Error{Fault: llm.FaultAuth, Message: message, Retryable: true}
		}
	}
	trace.AddHeaders(req) // These are left unsigned, since a proxy that is traced too rewrites them.
	return a.next.RoundTrip(req)
}

func (a *authorizer) mayHaveExpired(res *http.Response) bool {
	return refusesKey(res) && (res.StatusCode == http.StatusUnauthorized || a.forbidsExpired)
}

// refusesKey is false of a nil response, which comes with an error.
func refusesKey(res *http.Response) bool {
	return res != nil && (res.StatusCode == http.StatusUnauthorized || res.StatusCode == http.StatusForbidden)
}
