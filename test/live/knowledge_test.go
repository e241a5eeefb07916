//go:build live

package live

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// No question shares a word with the document that answers it, so keywords alone must fail.
func TestHybridSearch(t *testing.T) {
	port := freePort(t)
	background(t, port, exec.Command(os.Getenv("LLAMA_SERVER"), "--model", os.Getenv("EMBEDDING_MODEL"), "--embeddings", "--host", "127.0.0.1", "--port", port))
	await(t, "the model to load", func() bool {
		res, err := http.Get("http://127.0.0.1:" + port + "/health")
		return err == nil && res.Body.Close() == nil && res.StatusCode == http.StatusOK
	})
	s := newSession(t, "knowledge: {sources: [docs]}")
	s.write("hybrid.yaml", "{extends: profile.yaml, knowledge: {embeddings: llamacpp/minilm}, providers: {llamacpp: {base_url: 'http://127.0.0.1:"+port+"/v1'}}}")
	s.write("docs/1.md", "Delete old exports when the volume runs out of space.")
	s.write("docs/2.md", "Renew the TLS certificate with certbot before it expires.")
	s.write("docs/3.md", "Reimburse a buyer through the billing portal. Code ZX81.")
	s.write("docs/4.md", strings.Repeat("{}[]();:", 120)) // more tokens than the model takes
	for question, want := range map[string]string{"disk full": "[1] docs/1.md", "https is insecure": "[1] docs/2.md", "customer wants refund": "[1] docs/3.md"} {
		inOrder(t, s.expect(0, "knowledge", "search", question), "No passage")
		if got := s.expect(0, "knowledge", "search", "--profile", "hybrid.yaml", question); !strings.HasPrefix(got, want) {
			t.Errorf("%s: %s", question, got)
		}
	}
	inOrder(t, s.expect(0, "knowledge", "search", "--profile", "hybrid.yaml", "zx81"), "[1] docs/3.md")
}

const pdf = `%PDF-1.1
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 300 100]/Contents 4 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 49>> stream
BT /F 12 Tf 10 50 Td (Rotate the keys yearly) Tj ET
endstream endobj
trailer <</Root 1 0 R>>`

func TestPDFFromAURL(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(pdf)) }))
	defer server.Close()
	s := newSession(t, "knowledge: {sources: ['"+server.URL+"/keys.pdf']}")
	inOrder(t, s.expect(4, "knowledge", "search", "rotating"), "http_request(127.0.0.1:")
	inOrder(t, s.expect(0, "knowledge", "search", "rotating", "--allow", "http_request(127.0.0.1)"), "keys.pdf:1-1 page 1", "Rotate the keys yearly")
}
