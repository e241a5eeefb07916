package webhook

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"
	"unicode/utf8"
)

// Whatever is taken as an event can be stored as JSON.
func FuzzDecode(f *testing.F) {
	f.Add("application/json", []byte(`{"alerts": [{"n": 12345678901234567890}]}`))
	f.Add("application/x-www-form-urlencoded", []byte("payload=%7B%22a%22%3A%22%FF%22%7D"))
	f.Add("application/x-www-form-urlencoded", []byte("text=a+b&%FF=1"))
	f.Add("text/plain", []byte("[FIRING] caf\xe9"))

	f.Fuzz(func(t *testing.T, mediaType string, body []byte) {
		event, err := Decode(http.Header{"Content-Type": {mediaType}}, body)
		if err == nil && (!json.Valid(event) || !utf8.Valid(event)) {
			t.Errorf("the event is %q", event)
		}
	})
}

// Nobody gets in without the secret.
func FuzzCheck(f *testing.F) {
	f.Add("v1, v1,", "1800000000", []byte("{}"))
	f.Add("sha256=", "9223372036854775807", []byte(nil))
	f.Add("Bearer ", "-1", []byte("x"))

	f.Fuzz(func(t *testing.T, proof, timestamp string, body []byte) {
		header := http.Header{}
		header.Set("Authorization", proof)
		for _, name := range []string{"X-Hub-Signature-256", "X-Slack-Signature", "webhook-signature"} {
			header.Set(name, proof)
		}
		for _, name := range []string{"X-Slack-Request-Timestamp", "webhook-timestamp", "webhook-id"} {
			header.Set(name, timestamp)
		}
		for _, scheme := range []Scheme{Bearer, GitHub, Slack, Standard} {
			auth, err := NewAuth(scheme, "bm9ib2R5IGd1ZXNzZXMgdGhpcyBvbmU=")
			if err != nil {
				t.Fatal(err)
			}
			if auth.Check(header, body, time.Unix(1_800_000_000, 0)) == nil {
				t.Errorf("%s takes %q", scheme, proof)
			}
		}
	})
}
