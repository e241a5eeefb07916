//go:build unix

package main

import (
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
	"github.com/bamboo/bamboo/internal/tracetest"
)

// collectWith points later commands at a collector that answers as it is told to.
func (r *rig) collectWith(answer http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(answer)
	r.t.Cleanup(server.Close)
	r.env = append(r.env, "OTEL_EXPORTER_OTLP_ENDPOINT="+server.URL)
	return server
}

// neverAnswer returns once the client has hung up.
func neverAnswer(_ http.ResponseWriter, request *http.Request) {
	_, _ = io.Copy(io.Discard, request.Body) // The server notices a hang-up only after this.
	<-request.Context().Done()
}

func warnsOnce(t *testing.T, output string, wants ...string) {
	t.Helper()
	if strings.Count(output, "traces") != 1 {
		t.Errorf("there is not just one warning in %q", output)
	}
	includes(t, output, wants...)
}

func TestTracesGoWhereTheVariablesSay(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("env | grep HEADERS; cat known"), finalAnswer)
	r.write("known", "team-a1b2c3d4 and t0ken/with+signs")
	c := tracetest.New(t)
	c.StartTLS()
	r.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Certificate().Raw})))
	r.env = append(r.env,
		"OTEL_EXPORTER_OTLP_ENDPOINT="+c.URL+"/base/",
		"OTEL_EXPORTER_OTLP_CERTIFICATE="+filepath.Join(r.dir, "ca.pem"),
		"OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer%20t0ken%2Fwith+signs, x-team = team-a1b2c3d4",
		"OTEL_EXPORTER_OTLP_COMPRESSION=gzip",
		"OTEL_SERVICE_NAME=nightly",
		"OTEL_RESOURCE_ATTRIBUTES=service.name=other,owner=a%2Cb")

	// The exporter leaves no goroutine behind.
	if out, err := r.program("leak-checked-bamboo", "run", "--otel", "go").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	sent := c.Requests()[0]
	got := []string{sent.Path}
	for _, name := range []string{"Authorization", "X-Team", "Content-Encoding", "Content-Type"} {
		got = append(got, sent.Header.Get(name))
	}
	resource := sent.Traces.ResourceSpans().At(0).Resource().Attributes().AsRaw()
	got = append(got, resource["service.name"].(string), resource["owner"].(string))
	const want = "/base/v1/traces|Bearer t0ken/with+signs|team-a1b2c3d4|gzip|application/x-protobuf|nightly|a,b"
	if joined := strings.Join(got, "|"); joined != want {
		t.Errorf("got %s", joined)
	}
	includes(t, r.lastRequest(), "result: [redacted] and [redacted]")

	exact := tracetest.Start(t)
	r.env = append(r.env, "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT="+exact.URL+"/exactly")
	r.expect(0, "tools", "call", "--otel", "shell", `{"command": "true"}`)
	exact.ExpectTree("execute_tool shell")
	if path := exact.Requests()[0].Path; path != "/exactly" {
		t.Errorf("the path is %s", path)
	}
}

func TestTracesWarnOfABadSetting(t *testing.T) {
	advice := map[string]string{
		"PROTOCOL=grpc":            "set it to http/protobuf or http/json",
		"ENDPOINT=u:private@host":  "is not an http or https URL",
		"HEADERS=private-key":      "entry 1 of OTEL_EXPORTER_OTLP_HEADERS is malformed",
		"HEADERS=Key: private==":   "no HTTP header",
		"TIMEOUT=10s":              "milliseconds",
		"COMPRESSION=zstd":         "gzip or none",
		"CERTIFICATE=none.pem":     "name a PEM file",
		"CLIENT_CERTIFICATE=c.pem": "must each name a PEM file",
	}
	for setting, want := range advice {
		t.Run(setting, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, finalAnswer)
			c := r.collect("OTEL_EXPORTER_OTLP_" + setting)
			out := r.expect(0, "run", "--otel", "go")
			warnsOnce(t, out, "no traces are sent", want)
			excludes(t, out, "private")
			if len(c.Requests()) > 0 {
				t.Error("spans were sent")
			}
		})
	}
}

func TestTracesWarnOfABadCollector(t *testing.T) {
	answerWith := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}
	}
	cases := []struct {
		name     string
		answer   http.HandlerFunc
		variable string
		want     string
	}{
		{name: "down", want: "connection refused"},
		{name: "hangs", answer: neverAnswer, want: "no answer in time for the exit"},
		{name: "slow", answer: neverAnswer, variable: "TIMEOUT=20", want: "no answer within 20ms"},
		{name: "refuses", answer: answerWith(401, "private"), want: "HTTP 401; check OTEL_EXPORTER_OTLP_HEADERS"},
		{name: "busy", answer: answerWith(503, ""), want: "HTTP 503"},
		{name: "takes a part", answer: answerWith(200, "\x0a\x02\x08\x02"), want: "rejected 2 spans"},
		{
			name:     "takes a part in JSON",
			answer:   answerWith(200, `{"partialSuccess": {"rejectedSpans": "2"}}`),
			variable: "PROTOCOL=http/json",
			want:     "rejected 2 spans",
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, finalAnswer)
			server := r.collectWith(c.answer)
			if c.answer == nil {
				server.Close()
			}
			if c.variable != "" {
				r.env = append(r.env, "OTEL_EXPORTER_OTLP_"+c.variable)
			}

			var stderr strings.Builder
			cmd := r.command("run", "--otel", "-o", "json", "go")
			cmd.Stderr = &stderr
			stdout, err := cmd.Output()
			must(t, err)
			has(t, string(stdout), "status", `"ok"`)
			warnsOnce(t, stderr.String(), "traces were lost", c.want)
			excludes(t, stderr.String(), "private")
		})
	}
}

func TestTracesAreSentAgainToABusyCollector(t *testing.T) {
	t.Parallel()
	r := newRig(t, finalAnswer)
	c := r.collect()
	var hasRefused atomic.Bool
	r.collectWith(func(w http.ResponseWriter, request *http.Request) {
		if hasRefused.Swap(true) {
			c.ServeHTTP(w, request)
			return
		}
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	excludes(t, r.expect(0, "run", "--otel", "go"), "traces")
	c.ExpectTree("invoke_agent coder", "  "+chatSpan)
}

func TestTracesOfARunThatIsStopped(t *testing.T) {
	t.Parallel()
	r := newRig(t, shell("sleep 600"), modeltest.Turn{Text: "So", Stall: true})
	c := r.collect()
	cmd := r.command("run", "--otel", "go")
	must(t, cmd.Start())
	must(t, eventually(func() bool { return len(c.Spans()) == 1 })) // The request's span does not wait for the end.
	must(t, cmd.Process.Signal(syscall.SIGTERM))
	if code := awaitExitCode(cmd); code != 143 {
		t.Errorf("the exit code is %d", code)
	}
	r.expect(3, "run", "--otel", "--timeout", "3s", "go")

	c.ExpectTree(
		"invoke_agent coder !signal",
		"  "+chatSpan,
		"  execute_tool shell !interrupted",
		"invoke_agent coder !timeout",
		"  "+chatSpan+" !timeout")
}

// Their init functions would slow every start.
func TestTracesLinkNoHeavyLibrary(t *testing.T) {
	t.Parallel()
	linked, err := exec.Command("go", "list", "-deps", ".").Output()
	must(t, err)
	heavy := []string{
		"go.opentelemetry.io/collector", "go.opentelemetry.io/otel/sdk", "go.opentelemetry.io/proto",
		"google.golang.org/grpc", "google.golang.org/protobuf",
	}
	for _, library := range heavy {
		if strings.Contains(string(linked), library) {
			t.Errorf("bamboo links %s", library)
		}
	}
}
