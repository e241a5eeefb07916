package llm

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

// said wraps a message as most servers do.
func said(message string) string {
	return `{"error":{"message":` + string(JSON(message)) + `}}`
}

// A sample with no status comes inside a stream.
type sample struct {
	status int
	body   string
}

// samples has what servers say, under the name of the row that must fit it first. The tests of the binary show what
// each remedy then does.
var samples = map[string][]sample{
	"a call that the server cannot parse": {
		{400, `{"error":{"code":"tool_use_failed","message":"Failed.","failed_generation":"rate limit"}}`},
		{500, said("error parsing tool call: raw='{content_filter'")},
	},
	"an image against the provider's policy": {{0, `{"code":"image_content_policy_violation","message":"m"}`}},
	"a safety block": {
		{0, `{"code":"misalignment_policy_violation","message":"m"}`},
		{0, `{"code":"bio_policy","message":"m"}`},
		{400, `{"error":{"code":"content_filter","message":"m"}}`},
		{400, `{"error":{"code":"invalid_prompt","message":"Flagged as potentially violating our usage policy."}}`},
		{400, said("Violated guardrail policy")},
		{403, said("This model requires moderation, and your input was flagged")},
	},
	"a tool's schema": {
		{400, said("tools.7.custom.input_schema: JSON schema is invalid")},
		{400, said("Invalid schema for function 'mcp__billing__credit': array schema missing items")},
	},
	"no money, by a code": {
		{429, `{"error":{"message":"m","details":{"error_code":"enforced_spend_limit_reached"}}}`},
		{429, `{"error":{"message":"Try again in 20s","type":"insufficient_quota"}}`},
	},
	"no money, in words": {
		{400, said("Your credit balance is too low")},
		{400, said("You have reached your specified API usage limits")},
		{402, said("m")},
		{403, said("Key limit exceeded")},
		{429, said("余额不足")},
		{0, said("Insufficient Balance")},
	},
	"one request that is larger than a minute's allowance": {
		{429, said("Request too large on tokens per min. The input or output tokens must be reduced.")},
	},
	"a rate limit": {
		{429, said("input token count exceeds the maximum per minute")},
		{429, said("Rate limit reached. Add credits, or see your billing page.")},
		{429, `[{"error":{"message":"Check your billing details.","details":[{"retryDelay":"25s"}]}}]`},
		{400, said("ThrottlingException: Too many tokens")},
		{0, `{"code":"rate_limit_exceeded","message":"m"}`},
	},
	"no money, by the way that it is paid": {{403, said("Billing is not enabled for this project")}},
	"a bad key": {
		{400, `[{"error":{"code":400,"message":"API key not valid."}}]`},
		{401, said("Invalid credentials")},
	},
	"too many bytes": {{413, ""}},
	"too many tokens": {
		{400, `{"object":"error","message":"This model's maximum context length is 4096"}`},
		{400, said("Prompt exceeds max length")},
		{400, said("input length and `max_tokens` exceed context limit: 188240 + 21333 > 200000")},
		{400, said("the prompt is longer than the context length")},
		{400, `{"error":{"message":"Provider returned error","metadata":{"raw":"prompt is too long"}}}`},
		{500, `{"error":{"type":"exceed_context_size_error","message":"m"}}`},
		{0, `{"type":"error","code":"context_length_exceeded","message":"m"}`},
	},
	"earlier reasoning":                     {{400, said("Invalid `signature` in `thinking` block")}},
	"a model that cannot see":               {{404, said("No endpoints found that support image input")}},
	"no such model":                         {{404, said("no model named credit-scorer")}},
	"an image":                              {{500, said("Failed to load image or audio file")}},
	"a user's turn straight after a result": {{400, said("Unexpected role 'user' after role 'tool'")}},
	"the developer's role":                  {{400, said("Unexpected message role.")}},
	"reasoning in the history":              {{400, said("messages.2.reasoning_content: property is unsupported")}},
	"the temperature":                       {{400, said("`temperature` may only be 1 when thinking is enabled")}},
	"the output cap":                        {{400, said("Use max_completion_tokens, not max_tokens")}},
	"usage in a stream": {
		{422, `{"detail":[{"loc":["body","stream_options"],"msg":"extra","input":"my credit and temperature"}]}`},
	},
	"hints for the cache":     {{400, said("system.0.cache_control: Extra inputs are not permitted")}},
	"the ban on calls":        {{400, said("tool_choice is not supported")}},
	"the answer's schema":     {{400, said("This response_format type is unavailable")}},
	"a summary of reasoning":  {{400, `{"error":{"message":"You must be verified.","param":"reasoning.summary"}}`}},
	"encrypted reasoning":     {{400, said("Encrypted content is not supported with this model.")}},
	"the effort":              {{400, said("Unrecognized request argument: reasoning_effort")}},
	"the switch for thinking": {{400, said(`"small" does not support thinking`)}},

	"anything else, which an image may have caused": {
		{400, said("No.")},
		{500, said("kimi-thinking is down")},
	},
}

func TestEveryRefusalFitsItsSamples(t *testing.T) {
	if len(samples) != len(refusals()) {
		t.Errorf("there are samples of %d rows, and %d rows", len(samples), len(refusals()))
	}
	for _, row := range refusals() {
		if len(samples[row.name]) == 0 {
			t.Errorf("%q has no sample", row.name)
		}
		for _, sample := range samples[row.name] {
			answer, _ := readErrorAnswer(sample.status, nil, []byte(sample.body))
			first := "no row"
			if rows := answer.fittingRows(); len(rows) > 0 {
				first = rows[0].name
			}
			if first != row.name {
				t.Errorf("%v is taken for %q, want %q", sample, first, row.name)
			}
		}
	}
}

func TestErrorsOfNoKnownFault(t *testing.T) {
	tests := map[sample]Error{
		{529, `{"error":{"type":"overloaded_error","message":"Busy"}}`}: {Retryable: true, Message: "Busy"},
		{502, "<b>Bad\n\x1bway"}:                                        {Retryable: true, Message: "<b>Bad ␛way"},
		{503, said("No billing")}:                                       {Retryable: true, Message: "No billing"},
		{0, `{"error":"text"}`}:                                         {Retryable: true, Message: "text"},
		{0, `{"error":{"code":400,"message":"m"}}`}:                     {Unexplained: true, Message: "m"},
		{0, `{"error":{"type":"invalid_request_error","message":"m"}}`}: {Unexplained: true, Message: "m"},
		{405, ""}: {Message: "Method Not Allowed"},

		{400, `{"error":{"message":"Relayed","metadata":{"raw":"{\"error\":\"why\"}"}}}`}: {
			Unexplained: true,
			Message:     "Relayed: why",
		},
	}
	for sample, want := range tests {
		got := Classify(sample.status, nil, []byte(sample.body))
		sameKind := got.Fault == FaultOther && got.Retryable == want.Retryable && got.Unexplained == want.Unexplained
		if !sameKind || got.Message != want.Message {
			t.Errorf("%v\ngot  %+v\nwant %+v", sample, *got, want)
		}
	}
}

func TestWaitsInTheBody(t *testing.T) {
	tests := map[string]time.Duration{
		`{"details":[{"retryDelay": "25s"}]}`:                      25 * time.Second,
		`{"metadata":{"raw":"{\"retryDelay\": \"7.5s\"}"}}`:        7500 * time.Millisecond,
		`{"resets_in_seconds":3600}`:                               time.Hour,
		said("Please try again in 1m5.5s. Visit us."):              65500 * time.Millisecond,
		said("Please try again in 20ms"):                           20 * time.Millisecond,
		said("Please retry after 20 seconds"):                      20 * time.Second,
		said("Try again in 2 hours 5 minutes or upgrade."):         125 * time.Minute,
		said("Try again in 2 months."):                             0,
		said("Try again in " + strings.Repeat("9", 30) + " hours"): 0,
	}
	for body, want := range tests {
		if got := Classify(429, nil, []byte(body)).RetryAfter; got != want {
			t.Errorf("%s asks for %s, want %s", body, got, want)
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
