//go:build unix

package main

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sigv4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/bamboo/bamboo/internal/modeltest"
)

// newCloudRig keeps both clouds' libraries from looking for credentials anywhere but in the test's own files.
func newCloudRig(t *testing.T, turns ...modeltest.Turn) *rig {
	r := newRig(t, turns...)
	r.env = append(r.env,
		"AWS_EC2_METADATA_DISABLED=true",
		"AWS_REGION=eu-west-1",
		"GOOGLE_APPLICATION_CREDENTIALS="+filepath.Join(t.TempDir(), "missing.json"),
		"GOOGLE_CLOUD_PROJECT=shop")
	return r
}

// keepCredentials writes a file outside the workspace, and names it in a variable.
func (r *rig) keepCredentials(variable, content string) {
	path := filepath.Join(r.t.TempDir(), "credentials")
	must(r.t, os.WriteFile(path, []byte(content), 0o600))
	r.env = append(r.env, variable+"="+path)
}

func TestCloudsRouteEachModel(t *testing.T) {
	const location = "/v1/projects/shop/locations/global"
	tests := []struct {
		model string
		// sent is the path, the model's id on the wire, and the headers X-Api-Key, Authorization and Api-Key.
		sent string
		cost string
	}{
		{
			model: "bedrock/us.anthropic.claude-sonnet-5-5",
			sent:  "/anthropic/v1/messages us.anthropic.claude-sonnet-5-5 |Bearer bedrock-token|",
			cost:  "0.0033",
		},
		{
			model: "bedrock/global.openai.gpt-6.2-sol",
			sent:  "/openai/v1/responses global.openai.gpt-6.2-sol |Bearer bedrock-token|",
			cost:  "0.003",
		},
		{
			model: "bedrock/qwen.qwen3",
			sent:  "/openai/v1/chat/completions qwen.qwen3 |Bearer bedrock-token|",
			cost:  "null",
		},
		{
			model: "vertex/claude-haiku-4-5@20251001",
			sent:  location + "/publishers/anthropic/models/claude-haiku-4-5@20251001:streamRawPredict  |Bearer made|",
			cost:  "0.0015",
		},
		{
			model: "vertex/gemini-3.8-flash",
			sent:  location + "/endpoints/openapi/chat/completions google/gemini-3.8-flash |Bearer made|",
			cost:  "0.001125",
		},
		{model: "azure/prod", sent: "/openai/v1/responses prod ||azure-key", cost: "0.003"},
		{model: "azure/writer", sent: "/anthropic/v1/messages writer azure-key||", cost: "0.006"},
		{model: "azure/unknown", sent: "/openai/v1/responses unknown ||azure-key", cost: "null"},
	}
	for _, test := range tests {
		t.Run(test.model, func(t *testing.T) {
			t.Parallel()
			r := newCloudRig(t, modeltest.Turn{Text: "Done.", Input: 1000, Output: 100})
			r.env = append(r.env, "AWS_BEARER_TOKEN_BEDROCK=bedrock-token", "AZURE_OPENAI_API_KEY=azure-key")
			r.write("p.yaml", "providers: {vertex: {api_key_command: echo made}}\n"+
				"models: {azure/prod: {like: gpt-6.2-sol}, azure/writer: {like: anthropic/claude-opus-5-6}}")

			out := r.expect(0, "run", "--profile", "p.yaml", "-m", test.model, "--base-url", r.server.URL,
				"-o", "json", "go")
			includes(t, out, `"cost_usd":`+test.cost+",")
			got := r.script.Requests()[0]
			sent := fmt.Sprintf("%s %s %s|%s", got.Path, got.Model, credentials(got), got.Header.Get("Api-Key"))
			if sent != test.sent {
				t.Errorf("sent %s\nwant %s", sent, test.sent)
			}
		})
	}
}

// checkSignature has the library sign what the server received, and compares.
func checkSignature(t *testing.T, r *rig, got *modeltest.Request, credentials aws.Credentials) {
	t.Helper()
	signature := got.Header.Get("Authorization")
	signed := regexp.MustCompile(`SignedHeaders=([^,]+)`).FindStringSubmatch(signature)
	if signed == nil {
		t.Fatalf("the request has the authorization %q", signature)
	}

	again, err := http.NewRequest(http.MethodPost, r.server.URL+got.Path, strings.NewReader(string(got.Body)))
	must(t, err)
	for name := range strings.SplitSeq(signed[1], ";") {
		if name != "host" && name != "content-length" {
			again.Header.Set(name, got.Header.Get(name))
		}
	}
	when, err := time.Parse("20060102T150405Z", got.Header.Get("X-Amz-Date"))
	must(t, err)
	sum := fmt.Sprintf("%x", sha256.Sum256(got.Body))
	must(t, sigv4.NewSigner().SignHTTP(t.Context(), credentials, again, sum, "bedrock", "eu-west-1", when))
	if want := again.Header.Get("Authorization"); signature != want {
		t.Errorf("signed %s\nwant %s", signature, want)
	}
}

func TestBedrockRequestsAreSigned(t *testing.T) {
	done := modeltest.Turn{Text: "Done."}
	r := newCloudRig(t, done, shell("echo $AWS_SECRET_ACCESS_KEY"), done)
	args := []string{"run", "-m", "bedrock/anthropic.claude-sonnet-5-5", "--base-url", r.server.URL, "go"}
	includes(t, r.expect(2, args...), "provider bedrock has no credentials")

	r.keepCredentials("AWS_SHARED_CREDENTIALS_FILE",
		"[work]\naws_access_key_id = FROMFILE\naws_secret_access_key = secret-from-file\n")
	r.env = append(r.env, "AWS_PROFILE=work")
	r.expect(0, args...)
	checkSignature(t, r, r.script.Requests()[0], aws.Credentials{
		AccessKeyID:     "FROMFILE",
		SecretAccessKey: "secret-from-file",
	})

	r.env = append(r.env, "AWS_ACCESS_KEY_ID=FROMENV", "AWS_SECRET_ACCESS_KEY=secret-from-env", "AWS_SESSION_TOKEN=t")
	r.expect(0, args...)
	checkSignature(t, r, r.script.Requests()[2], aws.Credentials{
		AccessKeyID:     "FROMENV",
		SecretAccessKey: "secret-from-env",
		SessionToken:    "t",
	})
	excludes(t, r.lastRequest(), "secret-from-env")
}

func TestVertexRenewsItsDefaultCredentials(t *testing.T) {
	var issued atomic.Int32
	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":"google-token-%d","expires_in":3600}`, issued.Add(1))
	}))
	defer tokens.Close()

	r := newCloudRig(t)
	isRevoked := func(request *modeltest.Request) bool {
		return len(request.Texts("result")) > 0 && credentials(request) != "|Bearer google-token-2"
	}
	r.servePicky(isRevoked, failure(401, "Revoked."), shell("true"), shell("echo"), modeltest.Turn{Text: "Done."})
	args := []string{"run", "-m", "vertex/claude-sonnet-5-6", "--base-url", r.server.URL, "go"}
	includes(t, r.expect(2, args...), "provider vertex has no credentials")

	r.keepCredentials("GOOGLE_APPLICATION_CREDENTIALS",
		`{"type":"authorized_user","refresh_token":"r","token_uri":"`+tokens.URL+`"}`)
	r.expect(0, args...)
	if issued.Load() != 2 {
		t.Errorf("%d tokens were issued, want the first and its replacement", issued.Load())
	}
}

func TestCloudsSayWhatTheyLack(t *testing.T) {
	r := newCloudRig(t)
	r.env = append(r.env, "AWS_REGION=", "GOOGLE_CLOUD_PROJECT=a/../b")
	r.write("p.yaml", "models: {azure/prod: {like: gpt-sol}}")

	includes(t, r.expect(2, "run", "-m", "bedrock/x", "--base-url", r.server.URL, "go"), "set AWS_REGION")
	includes(t, r.expect(2, "run", "-m", "vertex/x", "--base-url", r.server.URL, "go"), "only small letters")
	includes(t, r.expect(2, "run", "-m", "azure/x", "go"), "set AZURE_OPENAI_ENDPOINT")
	includes(t, r.expect(2, "run", "-m", "azure/x", "--base-url", r.server.URL, "go"), "AZURE_OPENAI_API_KEY is empty")
	includes(t, r.expect(2, "run", "-m", "azure/prod", "--profile", "p.yaml", "go"), "models.azure/prod.like")
}

func TestAProviderOfOnesOwnMayHaveACloudsName(t *testing.T) {
	r := newCloudRig(t, modeltest.Turn{Text: "Done."})
	r.write("p.yaml", "providers: {bedrock: {base_url: "+r.server.URL+"/v1}}")
	r.expect(0, "run", "--profile", "p.yaml", "-m", "bedrock/claude-sonnet-5-5", "go")
	if got := r.script.Requests()[0]; got.Path != "/v1/chat/completions" || credentials(got) != "|" {
		t.Errorf("the request went to %s with %s", got.Path, credentials(got))
	}
}

func TestBedrockUsesTheCredentialsThatAProfileNames(t *testing.T) {
	r := newCloudRig(t)
	r.servePicky(lacks("|Bearer token-2"), failure(403, "Expired."), modeltest.Turn{Text: "Done."})
	r.env = append(r.env, "AWS_ACCESS_KEY_ID=AMBIENT", "AWS_SECRET_ACCESS_KEY=ambient-secret")
	args := []string{"run", "--profile", "p.yaml", "-m", "bedrock/x", "--base-url", r.server.URL, "go"}

	r.write("p.yaml", "providers: {bedrock: {api_key_env: GATEWAY_KEY}}")
	includes(t, r.expect(2, args...), "GATEWAY_KEY is empty")
	r.write("p.yaml", "providers: {bedrock: {api_key_command: 'echo >>runs; echo token-$(grep -c ^ runs)'}}")
	r.expect(0, args...)
}

func TestTheTokensOfRolesAreCredentials(t *testing.T) {
	for _, variable := range []string{"AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"} {
		r := newRig(t)
		path := filepath.Join(t.TempDir(), "plain")
		must(t, os.WriteFile(path, []byte("text"), 0o600))
		read := []string{"tools", "call", "file_read", `{"file_path":"` + path + `"}`}

		r.expect(0, read...)
		r.env = append(r.env, variable+"="+path)
		r.expect(4, read...)
	}
}

func TestCredentialsAtARelativePathAreHidden(t *testing.T) {
	r := newRig(t)
	r.write("key", "outside")
	r.write("app/key", "inside")
	read := func(path string) []string {
		return []string{"tools", "call", "--cwd", "app", "file_read", `{"file_path":"` + path + `"}`}
	}
	r.expect(0, read("../key")...)

	r.env = append(r.env, "GOOGLE_APPLICATION_CREDENTIALS=key", "KUBECONFIG=:app/key:.")
	r.expect(4, read("../key")...)
	includes(t, r.expect(0, read("key")...), "inside")
}

func TestSuchAProviderMayGetItsAddressFromTheFlag(t *testing.T) {
	for _, name := range []string{"bedrock", "vertex", "azure"} {
		r := newCloudRig(t, modeltest.Turn{Text: "Done."})
		r.env = append(r.env, "GOOGLE_CLOUD_PROJECT=", "GATEWAY_KEY=gateway-key")
		r.write("p.yaml", "providers: {"+name+": {api_key_env: GATEWAY_KEY}}")

		r.expect(0, "run", "--profile", "p.yaml", "-m", name+"/claude-x", "--base-url", r.server.URL+"/v1", "go")
		got := r.script.Requests()[0]
		if got.Path != "/v1/chat/completions" || credentials(got) != "|Bearer gateway-key" {
			t.Errorf("%s went to %s with %s", name, got.Path, credentials(got))
		}
	}
}
