//go:build live

package live

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
)

// startEmbeddingServer returns the URL of a llama-server that has loaded the embedding model.
func startEmbeddingServer(t *testing.T) string {
	port := freePort(t)
	startServer(t, port, exec.Command(requiredEnv(t, "LLAMA_SERVER"),
		"--model", requiredEnv(t, "EMBEDDING_MODEL"), "--embeddings", "--host", "127.0.0.1", "--port", port))

	url := "http://127.0.0.1:" + port
	await(t, "the model to load", func() bool {
		response, err := http.Get(url + "/health")
		if err != nil {
			return false
		}
		defer response.Body.Close()
		return response.StatusCode == http.StatusOK
	})
	return url
}

const hybridProfile = `
extends: profile.yaml
knowledge: {embeddings: llamacpp/minilm}
providers: {llamacpp: {base_url: "%s/v1"}}
`

// No question shares a word with the document that answers it, so keywords alone must fail.
func TestModelOfEmbeddingsFindsByMeaning(t *testing.T) {
	w := newWorkspace(t, "knowledge: {sources: [docs]}")
	w.write("hybrid.yaml", fmt.Sprintf(hybridProfile, startEmbeddingServer(t)))
	w.write("docs/1.md", "Delete old exports when the volume runs out of space.")
	w.write("docs/2.md", "Renew the TLS certificate with certbot before it expires.")
	w.write("docs/3.md", "Reimburse a buyer through the billing portal. Code ZX81.")
	w.write("docs/4.md", strings.Repeat("{}[]();:", 120)) // This has more tokens than the model takes.

	answers := map[string]string{
		"disk full":             "docs/1.md",
		"https is insecure":     "docs/2.md",
		"customer wants refund": "docs/3.md",
	}
	for question, document := range answers {
		inOrder(t, w.expect(0, "knowledge", "search", question), "No passage")
		found := w.expect(0, "knowledge", "search", "--profile", "hybrid.yaml", question)
		if !strings.HasPrefix(found, "[1] "+document) {
			t.Errorf("%s: %s", question, found)
		}
	}

	// Keywords still count.
	inOrder(t, w.expect(0, "knowledge", "search", "--profile", "hybrid.yaml", "zx81"), "[1] docs/3.md")
}

const pdf = `%PDF-1.1
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 300 100]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 49>> stream
BT /F 12 Tf 10 50 Td (Rotate the keys yearly) Tj ET
endstream endobj
trailer <</Root 1 0 R>>`

func TestPDFFromAURL(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, pdf)
	}))
	defer server.Close()
	w := newWorkspace(t, "knowledge: {sources: ['"+server.URL+"/keys.pdf']}")

	inOrder(t, w.expect(4, "knowledge", "search", "rotating"), "http_request(127.0.0.1:")
	found := w.expect(0, "knowledge", "search", "rotating", "--allow", "http_request(127.0.0.1)")
	inOrder(t, found, "keys.pdf:1-1 page 1", "Rotate the keys yearly")
}
