package provider

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/secret"
)

func TestOllamaWindowIsReadOnceTheModelIsLoaded(t *testing.T) {
	var loaded atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/api/generate":
			loaded.Store(true)
			fmt.Fprint(w, `{}`)
		case r.URL.Path == "/api/ps" && loaded.Load():
			fmt.Fprint(w, `{"models":[{"name":"other:latest","context_length":1},{"name":"small:latest","context_length":4096}]}`)
		default:
			fmt.Fprint(w, `{"models":[]}`)
		}
	}))
	defer server.Close()
	t.Setenv("OLLAMA_HOST", strings.TrimPrefix(server.URL, "http://"))
	models, err := Resolver{Profile: &profile.Profile{Model: "ollama/small"}, Secrets: &secret.Set{}}.Models(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if m := models[0]; m.ContextWindow != 4096 || m.OutputCap() != 1024 || m.Assumed || !m.Truncates {
		t.Errorf("%+v", m.Info)
	}
}

func TestPrivateAuthority(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"data":[{"id":"m"}]}`) }))
	defer server.Close()
	r := Resolver{Profile: &profile.Profile{}, Secrets: &secret.Set{}}
	p := &Provider{KeyOptional: true, Provider: profile.Provider{BaseURL: profile.URL(server.URL)}}
	if _, err := r.List(t.Context(), p); err == nil || !strings.Contains(err.Error(), "ca_file") {
		t.Errorf("without the authority: %v", err)
	}
	p.CAFile = filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(p.CAFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	if served, err := r.List(t.Context(), p); err != nil || len(served) != 1 {
		t.Errorf("with it: %v, %v", served, err)
	}
}
