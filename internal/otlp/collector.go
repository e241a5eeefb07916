package otlp

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/watchdog"
)

const (
	// maxTries is for a request that the collector is too busy to take.
	maxTries = 3
	// busyPause is the wait before another try, unless the collector asks for one.
	busyPause    = 250 * time.Millisecond
	maxBusyPause = 30 * time.Second
	// maxResponse is how many bytes of a response are read.
	maxResponse = 64e3
)

// collector is the server that takes the spans, and the way to reach it.
type collector struct {
	address    *url.URL
	encoding   encoding
	headers    map[string]string
	compresses bool
	// timeout is for one request with all its tries. Zero is no limit.
	timeout   time.Duration
	transport *http.Transport
}

// response is what a collector has answered.
type response struct {
	status     int
	retryAfter string
	body       []byte
}

// send delivers encoded spans. Its error quotes no header, no path and nothing that the collector has said, since
// each may hold a key.
func (c *collector) send(ctx context.Context, source Source, spans [][]byte) error {
	if c.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.timeout, fmt.Errorf("no answer within %s", c.timeout))
		defer cancel()
	}
	body := c.encoding.request(source, spans)
	if c.compresses {
		body = compress(body)
	}

	for try := 1; ; try++ {
		answer, err := c.post(ctx, source, body)
		if err != nil {
			return explainNoAnswer(ctx, err)
		}
		if !answer.isBusy() || try == maxTries {
			return c.judge(answer)
		}
		if watchdog.Sleep(ctx, answer.pause()) != nil {
			return c.judge(answer)
		}
	}
}

// post follows no redirect, since the headers would follow it too.
func (c *collector) post(ctx context.Context, source Source, body []byte) (response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.address.String(), bytes.NewReader(body))
	if err != nil {
		return response{}, err
	}
	request.Header.Set("User-Agent", source.Name+"/"+source.Version)
	if user := c.address.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	for name, value := range c.headers {
		request.Header.Set(name, value)
	}
	request.Header.Set("Content-Type", c.encoding.contentType())
	if c.compresses {
		request.Header.Set("Content-Encoding", "gzip")
	}
	// This is not sent. It lets net/http repeat the request if a kept connection turns out to have been closed.
	request.Header["Idempotency-Key"] = nil

	answer, err := c.transport.RoundTrip(request)
	if err != nil {
		return response{}, err
	}
	defer answer.Body.Close()
	said, _ := io.ReadAll(io.LimitReader(answer.Body, maxResponse)) // The status says enough without it.
	return response{status: answer.StatusCode, retryAfter: answer.Header.Get("Retry-After"), body: said}, nil
}

func (r response) isBusy() bool {
	switch r.status {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	default:
		return false
	}
}

func (r response) pause() time.Duration {
	seconds, err := strconv.ParseUint(r.retryAfter, 10, 32)
	if err != nil {
		return busyPause
	}
	return min(time.Duration(seconds)*time.Second, maxBusyPause)
}

// judge returns an error unless the collector has taken every span.
func (c *collector) judge(answer response) error {
	switch {
	case answer.status/100 == 2:
		if count := c.encoding.rejected(answer.body); count > 0 {
			return fmt.Errorf("it rejected %s; see its log", text.Count(count, "span"))
		}
		return nil
	case answer.status == http.StatusUnauthorized, answer.status == http.StatusForbidden:
		return fmt.Errorf("HTTP %d; check %sHEADERS", answer.status, generalPrefix)
	case answer.status == http.StatusUnsupportedMediaType:
		return fmt.Errorf("HTTP %d; check %sPROTOCOL", answer.status, generalPrefix)
	case answer.status == http.StatusNotFound, answer.status/100 == 3:
		return fmt.Errorf("HTTP %d; check %sENDPOINT", answer.status, generalPrefix)
	default:
		return fmt.Errorf("HTTP %d; see its log", answer.status)
	}
}

func explainNoAnswer(ctx context.Context, err error) error {
	if _, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err); isUntrusted {
		return fmt.Errorf("%w; if it uses a private CA, set %sCERTIFICATE", err, generalPrefix)
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return fmt.Errorf("%w; check that it is up, and %sENDPOINT", err, generalPrefix)
}

func compress(body []byte) []byte {
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, _ = writer.Write(body) // A buffer takes every write.
	_ = writer.Close()
	return compressed.Bytes()
}
