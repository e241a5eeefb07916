package llm

import (
	"net/http"
	"testing"
)

func FuzzResponses(f *testing.F) {
	f.Add([]byte(`[{"error":{"message":"prompt is too long","code":429}}]`), "Wed, 21 Oct 2037 07:28:00 GMT")
	f.Add([]byte("\x89PNG\r\n\x1a\n\x00\x00\x00\x01tEXta\x00\x00\x00\x00"), "1e99")
	f.Fuzz(func(t *testing.T, body []byte, retry string) {
		if e := Classify(500, http.Header{"Retry-After": {retry}}, body); e.Error() == "" {
			t.Error("the error says nothing")
		}
		if len(withoutBadNotes(body)) > len(body) {
			t.Error("an image grew")
		}
	})
}
