package llm

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestClassify(t *testing.T) {
	tests := []struct {
		status int // zero for an error inside a stream
		body   string
		want   Error // its Message is a part of the whole
	}{
		{
			status: 529,
			body:   `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`,
			want:   Error{Fault: FaultOther, Retryable: true, Message: "Overloaded"},
		},
		{
			status: 429,
			body:   `{"error":{"message":"m","details":{"error_code":"enforced_spend_limit_reached"}}}`,
			want:   Error{Fault: FaultQuota, Message: "m"},
		},
		{
			status: 429,
			body:   `{"error":{"message":"input token count exceeds the maximum per minute"}}`,
			want:   Error{Fault: FaultRateLimit, Retryable: true, Message: "per minute"},
		},
		{
			status: 402,
			body:   `{"error":{"code":402,"message":"credits"}}`,
			want:   Error{Fault: FaultQuota, Message: "credits"},
		},
		{
			status: 400,
			body:   `[{"error":{"code":400,"message":"API key not valid."}}]`,
			want:   Error{Fault: FaultAuth, Message: "API key not valid."},
		},
		{
			status: 400,
			body:   `{"object":"error","message":"This model's maximum context length is 4096"}`,
			want:   Error{Fault: FaultOverflow, Message: "4096"},
		},
		{
			status: 500,
			body:   `{"error":{"type":"exceed_context_size_error","message":"m"}}`,
			want:   Error{Fault: FaultOverflow, Message: "m"},
		},
		{
			status: 413,
			want:   Error{Fault: FaultOverflow, Message: "Too Large"},
		},
		{
			status: 502,
			body:   "<h1>Bad\n\x1bGateway</h1>",
			want:   Error{Fault: FaultOther, Retryable: true, Message: "<h1>Bad ␛Gateway</h1>"},
		},
		{
			body: `{"type":"error","code":"context_length_exceeded","message":"flat"}`,
			want: Error{Fault: FaultOverflow, Message: "flat"},
		},
		{
			body: `{"error":{"code":400,"message":"in a chunk"}}`,
			want: Error{Fault: FaultOther, Message: "in a chunk"},
		},
		{
			body: `{"error":{"type":"invalid_request_error","message":"m"}}`,
			want: Error{Fault: FaultOther, Message: "m"},
		},
		{
			body: `{"error":"text"}`,
			want: Error{Fault: FaultOther, Retryable: true, Message: "text"},
		},
	}
	for _, test := range tests {
		got := Classify(test.status, nil, []byte(test.body))

		sameKind := got.Fault == test.want.Fault && got.Retryable == test.want.Retryable
		if !sameKind || !strings.Contains(got.Message, test.want.Message) {
			t.Errorf("%d %s\ngot  %+v\nwant %+v", test.status, test.body, *got, test.want)
		}
	}
}

func TestRetryHeaders(t *testing.T) {
	if Classify(500, http.Header{"X-Should-Retry": {"false"}}, nil).Retryable {
		t.Error("a 500 is retried although the server said not to")
	}
	if !Classify(400, http.Header{"X-Should-Retry": {"true"}}, nil).Retryable {
		t.Error("a 400 is not retried although the server said to")
	}

	failure := Classify(402, http.Header{"Retry-After": {"1.5"}}, nil)
	if !failure.Retryable || failure.RetryAfter != 1500*time.Millisecond {
		t.Errorf("a 402 with a wait of 1.5 seconds is read as %+v", *failure)
	}

	inAnHour := time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)
	failure = Classify(503, http.Header{"Retry-After": {inAnHour}}, nil)
	if failure.RetryAfter.Round(10*time.Minute) != time.Hour {
		t.Errorf("a date an hour from now is read as a wait of %s", failure.RetryAfter)
	}
}
