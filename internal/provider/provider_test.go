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
			fmt.Fprint(w, `{"models":[
				{"name":"other:latest","context_length":1},
				{"name":"small:latest","context_length":4096}
			]}`)
		default:
			fmt.Fprint(w, `{"models":[]}`)
		}
	}))
	defer server.Close()
	t.Setenv("OLLAMA_HOST", strings.TrimPrefix(server.URL, "http://"))

	resolver := Resolver{Profile: &profile.Profile{Model: "ollama/small"}, Secrets: &secret.Set{}}
	models, err := resolver.Models(t.Context())
	if err != nil {
		t.Fatal(err)
	}

	model := models[0]
	if model.ContextWindow != 4096 || model.Assumed {
		t.Errorf("the window is %d (assumed: %t), want the server's 4096", model.ContextWindow, model.Assumed)
	}
	if model.OutputCap() != 1024 {
		t.Errorf("the output cap is %d, want a quarter of the window", model.OutputCap())
	}
	if !model.Truncates {
		t.Error("the model is not marked as one whose server truncates prompts")
	}
}

func TestPrivateAuthority(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"data":[{"id":"m"}]}`)
	}))
	defer server.Close()
	resolver := Resolver{Profile: &profile.Profile{}, Secrets: &secret.Set{}}
	p := &Provider{KeyOptional: true, Provider: profile.Provider{BaseURL: profile.URL(server.URL)}}

	_, err := resolver.List(t.Context(), p)
	if err == nil || !strings.Contains(err.Error(), "ca_file") {
		t.Errorf("without the authority the error is %v, want one that names ca_file", err)
	}

	p.CAFile = filepath.Join(t.TempDir(), "ca.pem")
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	if err := os.WriteFile(p.CAFile, certificate, 0o600); err != nil {
		t.Fatal(err)
	}
	served, err := resolver.List(t.Context(), p)
	if err != nil || len(served) != 1 {
		t.Errorf("with the authority the list is %v and the error is %v, want one model", served, err)
	}
}
