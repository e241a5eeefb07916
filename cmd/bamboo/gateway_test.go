//go:build unix

package main

import (
	"strconv"
	"strings"
	"testing"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// credentials returns the headers of a request that may hold a key.
func credentials(request *modeltest.Request) string {
	return request.Header.Get("X-Api-Key") + "|" + request.Header.Get("Authorization")
}

func lacks(wanted string) requestTest {
	return func(request *modeltest.Request) bool { return credentials(request) != wanted }
}

func TestAGatewayGetsItsKeyInOneHeader(t *testing.T) {
	token := []string{"ANTHROPIC_API_KEY=", "ANTHROPIC_AUTH_TOKEN=gateway-token"}
	tests := []struct {
		env      []string
		takes    string
		refusals int
	}{
		{takes: "anthropic-test-key|"},
		{takes: "|Bearer anthropic-test-key", refusals: 1},
		{env: token, takes: "|Bearer gateway-token"},
		{env: token, takes: "gateway-token|", refusals: 1},
	}
	for i, test := range tests {
		t.Run(strconv.Itoa(i), func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			refusals := r.servePicky(lacks(test.takes), failure(401, "No."),
				shell("env"), modeltest.Turn{Text: "Done."})
			r.env = append(r.env, test.env...)

			r.expect(0, "run", "go")
			includes(t, r.lastRequest(), "model: claude-")
			excludes(t, r.lastRequest(), "gateway-token", "anthropic-test-key")
			if refusals() != test.refusals {
				t.Errorf("the server refused %d requests, want %d", refusals(), test.refusals)
			}
		})
	}
}

func TestHeadersFromTheEnvironment(t *testing.T) {
	r := newRig(t, shell("echo $ANTHROPIC_CUSTOM_HEADERS"), modeltest.Turn{Text: "Done."})
	r.env = append(r.env, "ANTHROPIC_CUSTOM_HEADERS=X-Team: a:b\r\n\nx-gateway-key:gateway-secret\n")

	r.expect(0, "run", "go")
	header := r.script.Requests()[0].Header
	if header.Get("X-Team") != "a:b" || header.Get("X-Gateway-Key") != "gateway-secret" {
		t.Errorf("the headers are %v", header)
	}
	excludes(t, r.lastRequest(), "gateway-secret")

	r.env = append(r.env, "ANTHROPIC_CUSTOM_HEADERS=X-Team=blue")
	includes(t, r.expect(2, "run", "go"), "ANTHROPIC_CUSTOM_HEADERS must have one header a line")
}

func TestAKeyThatExpiresIsFetchedAgain(t *testing.T) {
	for _, protocol := range modeltest.Protocols {
		t.Run(string(protocol), func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			hasExpired := func(request *modeltest.Request) bool {
				return len(request.Texts("result")) > 0 && !strings.Contains(credentials(request), "token-2")
			}
			r.servePicky(hasExpired, failure(401, "Expired."),
				shell("true"), modeltest.Turn{Text: "Done."}, shell("true"))
			r.speak(protocol)
			provider, _, _ := strings.Cut(models[protocol], "/")
			const countingCommand = "'echo >>runs; echo token-$(grep -c ^ runs)'"
			r.write("p.yaml", "providers: {"+provider+": {api_key_command: "+countingCommand+"}}")

			r.expect(0, "run", "--profile", "p.yaml", "go")

			// A key that is refused when it is new is the end.
			includes(t, r.expect(1, "run", "--profile", "p.yaml", "go"), "Expired.; check the key that")
			if runs, _ := r.program("grep", "-c", "^", "runs").Output(); string(runs) != "4\n" {
				t.Errorf("the command ran %s times, want twice for each run", runs)
			}
		})
	}
}

func TestAQueryInTheBaseURLIsKept(t *testing.T) {
	for _, protocol := range modeltest.Protocols {
		t.Run(string(protocol), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, modeltest.Turn{Text: "Done."})
			r.expect(0, "run", "-m", models[protocol], "--base-url", r.server.URL+"/v1/?api-version=2026-01-01", "go")
			if query := r.script.Requests()[0].Query; query != "api-version=2026-01-01" {
				t.Errorf("the query is %q", query)
			}
		})
	}
}
