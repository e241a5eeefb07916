package serve

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/net/netutil"

	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/text"
)

// These bound what any client can take, whoever it is.
const (
	maxConnections = 1024
	maxHeaderBytes = 32_000
	// maxBodyMemory is for the bodies that are being read at once. One of smallBody or less is read even past that,
	// so that a stranger who fills it keeps no ordinary event out.
	maxBodyMemory = 16_000_000
	smallBody     = 64_000

	headerTimeout = 5 * time.Second
	readTimeout   = 15 * time.Second
	writeTimeout  = 45 * time.Second
	idleTimeout   = 30 * time.Second
	// drainTime is how long the requests under way have, once the server is stopping.
	drainTime = 2 * time.Second
)

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /hooks/{job}", route(s.receive))
	mux.Handle("GET /runs", s.withToken(s.listRuns))
	mux.Handle("GET /runs/{id}", s.withToken(s.showRun))
	mux.Handle("GET /approvals", s.withToken(s.listApprovals))
	mux.Handle("GET /approvals/{id}", s.withToken(s.showApproval))
	mux.Handle("POST /approvals/{id}", s.withToken(s.answer))
	mux.Handle("GET /healthz", route(s.health))
	mux.HandleFunc("GET /metrics", s.writeMetrics)
	return mux
}

// serveHTTP returns nil when ctx ends, and an error if the listener fails before.
func (s *Server) serveHTTP(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:           s.routes(),
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       readTimeout,
		WriteTimeout:      writeTimeout,
		IdleTimeout:       idleTimeout,
		ErrorLog:          log.New(connectionLog{server: s}, "", 0),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()

	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	draining, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	if err := server.Shutdown(draining); err != nil {
		_ = server.Close() // No event that is cut off here has been acknowledged.
	}
	return nil
}

// Listen opens an address for a server. With a certificate, which may be nil, it speaks only TLS.
func Listen(ctx context.Context, address string, certificate *Certificate) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	listener = netutil.LimitListener(listener, maxConnections)
	if certificate != nil {
		listener = certificate.wrap(listener)
	}
	return listener, nil
}

// connectionLog takes net/http's complaints, such as of a failed handshake, which any stranger can cause at will.
type connectionLog struct{ server *Server }

func (l connectionLog) Write(line []byte) (int, error) {
	l.server.warnSeldom("connections", text.Clip(text.OneLine(string(line)), 500))
	return len(line), nil
}

// reply is the answer to a request.
type reply struct {
	status int
	// body is sent as JSON.
	body any
	// retryAfter, if set, tells the client when to come back.
	retryAfter time.Duration
}

type errorBody struct {
	Error string `json:"error"`
}

func refusal(status int, err error) reply {
	return reply{status: status, body: errorBody{Error: err.Error()}}
}

func tooMany(err error, retryAfter time.Duration) reply {
	refused := refusal(http.StatusTooManyRequests, err)
	refused.retryAfter = retryAfter
	return refused
}

// route is a handler whose every answer is JSON.
type route func(*http.Request) reply

func (handle route) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	answer := handle(request)

	header := w.Header()
	header.Set("Content-Type", "application/json")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-store")
	if answer.retryAfter > 0 {
		header.Set("Retry-After", fmt.Sprintf("%.0f", max(answer.retryAfter.Seconds(), 1)))
	}
	if answer.status == http.StatusUnauthorized {
		header.Set("WWW-Authenticate", "Bearer")
	}
	w.WriteHeader(answer.status)
	_, _ = w.Write(append(llm.JSON(answer.body), '\n')) // A client that has gone needs no answer.
}

type healthBody struct {
	Status string `json:"status"`
}

// health stays good while the file is wrong, since a restart would then lose the old jobs too.
func (s *Server) health(*http.Request) reply {
	if _, err := s.store.Jobs(); err != nil {
		return reply{status: http.StatusServiceUnavailable, body: healthBody{Status: "the store cannot be read"}}
	}
	return reply{status: http.StatusOK, body: healthBody{Status: "ok"}}
}

// bodyMemory counts the bytes of the bodies that are held. It goes by what has come, and not by what a header
// promises, so that a client cannot claim room by being slow.
type bodyMemory struct{ held atomic.Int64 }

var errNoRoomForBody = errors.New("too many large requests are under way; send it again")

// heldBody is a request's body, whose bytes count as held until it is released.
type heldBody struct {
	source io.Reader
	memory *bodyMemory
	size   int64
}

func (m *bodyMemory) hold(request *http.Request, limit int64) *heldBody {
	return &heldBody{source: http.MaxBytesReader(nil, request.Body, limit), memory: m}
}

func (b *heldBody) Read(p []byte) (int, error) {
	n, err := b.source.Read(p)
	b.size += int64(n)
	if b.memory.held.Add(int64(n)) > maxBodyMemory && b.size > smallBody {
		return n, errNoRoomForBody
	}
	return n, err
}

func (b *heldBody) release() { b.memory.held.Add(-b.size) }

// refuseBody is the answer to a request whose body could not be read.
func refuseBody(err error) reply {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return refusal(http.StatusRequestEntityTooLarge,
			fmt.Errorf("the body is over the limit of %s", text.Size(tooLarge.Limit)))
	}
	switch {
	case errors.Is(err, errNoRoomForBody):
		return tooMany(err, time.Second)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return refusal(http.StatusRequestTimeout, fmt.Errorf("the request took over %s to arrive", readTimeout))
	}
	return refusal(http.StatusBadRequest, fmt.Errorf("the body cannot be read: %w", err))
}
