//go:build linux

package released

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/bamboo/bamboo/internal/flow"
)

// offlineBroker prints the address that a worker is given, and dials nothing. If TEMPORAL_ADDRESS were ignored, a
// real one would take tasks from a developer's own server at the default address.
type offlineBroker struct{ flow.Broker }

func (offlineBroker) Work(
	_ context.Context, queue flow.Queue, _ *flow.Worker, _ int, _ func(*flow.Order, flow.Outcome),
) error {
	fmt.Print(queue.Address)
	return nil
}

func probeTemporalAddress(t *testing.T, f *facts) {
	w := newWorkspace(t)
	w.program = "offline-bamboo"
	variables := []string{"TEMPORAL_ADDRESS=variable.invalid:1"}
	f.state("%s: a worker's server is %s", variables[0], w.runWith(variables, "worker").stdout)

	const flag = "--temporal-address=flag.invalid:2"
	f.state("%s: beside %s, it is %s", variables[0], flag, w.runWith(variables, "worker", flag).stdout)
}

// probeTemporalConnection looks at what reaches a server from a real worker.
func probeTemporalConnection(t *testing.T, f *facts) {
	w := newWorkspace(t)
	server := startTemporal(t)
	w.writeCertificate(server.TLS.Certificates[0])
	w.env = append(w.env, "SSL_CERT_FILE="+filepath.Join(w.dir, "cert.pem"))

	w.env = append(w.env, "TEMPORAL_NAMESPACE=variable-namespace", "TEMPORAL_TASK_QUEUE=variable-queue")
	poll := server.firstPoll(w, []string{"TEMPORAL_API_KEY=temporal-test-key"})
	f.stateIf(poll.names("variable-namespace"), "TEMPORAL_NAMESPACE: is the namespace that is polled")
	f.stateIf(poll.names("variable-queue"), "TEMPORAL_TASK_QUEUE: is the queue that is polled")
	f.state("TEMPORAL_API_KEY=temporal-test-key: the server gets %s", poll.authorization)

	variables := []string{"TEMPORAL_TLS_CLIENT_CERT_PATH=cert.pem", "TEMPORAL_TLS_CLIENT_KEY_PATH=key.pem"}
	server = startTemporal(t) // A late poll from the first worker must not be taken for the second's.
	poll = server.firstPoll(w, variables, "--temporal-namespace", "flag-namespace", "--task-queue", "flag-queue")
	f.stateIf(poll.names("flag-namespace"), "TEMPORAL_NAMESPACE: gives way to --temporal-namespace")
	f.stateIf(poll.names("flag-queue"), "TEMPORAL_TASK_QUEUE: gives way to --task-queue")
	f.stateIf(poll.hasCertificate, "TEMPORAL_TLS_CLIENT_CERT_PATH: is the certificate that the server gets")
	f.stateIf(poll.hasCertificate, "TEMPORAL_TLS_CLIENT_KEY_PATH: is the key of that certificate")
}

// writeCertificate saves a certificate and its key as cert.pem and key.pem.
func (w *workspace) writeCertificate(certificate tls.Certificate) {
	key, err := x509.MarshalPKCS8PrivateKey(certificate.PrivateKey)
	must(w.t, err)
	w.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})))
	w.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
}

// temporalServer speaks just enough gRPC, over TLS, for a worker to start and ask for a task.
type temporalServer struct {
	*httptest.Server
	polls chan taskPoll
}

// taskPoll is a worker's request for a task.
type taskPoll struct {
	message        []byte
	authorization  string
	hasCertificate bool
}

func (p taskPoll) names(name string) bool {
	return bytes.Contains(p.message, []byte(name))
}

func startTemporal(t *testing.T) *temporalServer {
	s := &temporalServer{polls: make(chan taskPoll)}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	s.EnableHTTP2 = true
	s.TLS = &tls.Config{ClientAuth: tls.RequestClientCert}
	s.StartTLS()
	t.Cleanup(s.Close)
	return s
}

// serve leaves polls unanswered, and answers any other call with an empty message.
func (s *temporalServer) serve(w http.ResponseWriter, r *http.Request) {
	message := readMessage(r.Body)
	if !strings.Contains(r.URL.Path, "/Poll") {
		w.Header().Set("Content-Type", "application/grpc")
		w.Header().Set(http.TrailerPrefix+"Grpc-Status", "0")
		_, _ = w.Write([]byte{0, 0, 0, 0, 0}) // Not compressed, and of length zero.
		return
	}

	// Other polls may be for queues that the SDK names itself.
	if !strings.HasSuffix(r.URL.Path, "/PollActivityTaskQueue") {
		<-r.Context().Done()
		return
	}

	poll := taskPoll{
		message:        message,
		authorization:  r.Header.Get("Authorization"),
		hasCertificate: len(r.TLS.PeerCertificates) > 0,
	}
	select {
	case s.polls <- poll:
		<-r.Context().Done()
	case <-r.Context().Done():
	}
}

// readMessage returns the message in the body of a gRPC call, or as much of it as can be read.
func readMessage(body io.Reader) []byte {
	var header [5]byte // Whether it is compressed, and its length.
	_, _ = io.ReadFull(body, header[:])
	if header[0] == 1 {
		unzipped, err := gzip.NewReader(body)
		if err != nil {
			return nil
		}
		body = unzipped
	}
	message, _ := io.ReadAll(body)
	return message
}

// firstPoll runs a worker until it polls. The poll is empty if the worker never does.
func (s *temporalServer) firstPoll(w *workspace, variables []string, flags ...string) taskPoll {
	worker := w.command(append([]string{"worker", "--temporal-address", s.Listener.Addr().String()}, flags...)...)
	worker.Env = append(worker.Environ(), variables...)
	worker.Stderr = w.t.Output()
	must(w.t, worker.Start())

	exited := make(chan struct{})
	go func() {
		_ = worker.Wait()
		close(exited)
	}()

	var poll taskPoll
	select {
	case poll = <-s.polls:
	case <-exited:
	case <-time.After(time.Minute):
	}
	_ = worker.Process.Kill()
	<-exited
	return poll
}
