package llm

import (
	"bytes"
	"image"
	"image/png"
	"math"
	"net/http"
	"strings"
	"testing"
	"time"
)

func TestClassify(t *testing.T) {
	for _, c := range []struct {
		status    int
		body      string
		fault     Fault
		retryable bool
		message   string
	}{
		{529, `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`, FaultOther, true, "Overloaded"},
		{429, `{"error":{"message":"m","details":{"error_code":"enforced_spend_limit_reached"}}}`, FaultQuota, false, "m"},
		{429, `{"error":{"message":"input token count exceeds the maximum per minute"}}`, FaultRateLimit, true, "per minute"},
		{402, `{"error":{"code":402,"message":"credits"}}`, FaultQuota, false, "credits"},
		{400, `[{"error":{"code":400,"message":"API key not valid."}}]`, FaultAuth, false, "API key not valid."},
		{400, `{"object":"error","message":"This model's maximum context length is 4096"}`, FaultOverflow, false, "4096"},
		{500, `{"error":{"type":"exceed_context_size_error","message":"m"}}`, FaultOverflow, false, "m"},
		{413, ``, FaultOverflow, false, "Too Large"},
		{502, "<h1>Bad\n\x1bGateway</h1>", FaultOther, true, "<h1>Bad ␛Gateway</h1>"},
		{0, `{"type":"error","code":"context_length_exceeded","message":"flat"}`, FaultOverflow, false, "flat"},
		{0, `{"error":{"code":400,"message":"in a chunk"}}`, FaultOther, false, "in a chunk"},
		{0, `{"error":{"type":"invalid_request_error","message":"m"}}`, FaultOther, false, "m"},
		{0, `{"error":"text"}`, FaultOther, true, "text"},
	} {
		if e := Classify(c.status, nil, []byte(c.body)); e.Fault != c.fault || e.Retryable != c.retryable || !strings.Contains(e.Message, c.message) {
			t.Errorf("%d %s: %#v", c.status, c.body, e)
		}
	}
}

func TestRetryHeaders(t *testing.T) {
	if Classify(500, http.Header{"X-Should-Retry": {"false"}}, nil).Retryable || !Classify(400, http.Header{"X-Should-Retry": {"true"}}, nil).Retryable {
		t.Error("x-should-retry did not decide")
	}
	if e := Classify(402, http.Header{"Retry-After": {"1.5"}}, nil); !e.Retryable || e.RetryAfter != 1500*time.Millisecond {
		t.Errorf("%#v", e)
	}
	date := time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)
	if wait := Classify(503, http.Header{"Retry-After": {date}}, nil).RetryAfter; wait.Round(10*time.Minute) != time.Hour {
		t.Error(wait)
	}
}

func TestCost(t *testing.T) {
	p := Price{Input: 2, Output: 10, CacheRead: 0.1, CacheWrite: 2.5, LongWrite: 4, Tier: Tier{Above: 272_000, Input: 2, Output: 1.5}}
	for _, c := range []struct {
		usage Usage
		cache Cache
		want  float64
	}{
		{Usage{1000, 1000, 1000, 1000}, CacheShort, 0.0146},
		{Usage{CacheWrite: 1000}, CacheLong, 0.004},
		{Usage{Input: 100_000, CacheRead: 200_000, Output: 1000}, CacheShort, 0.455},
	} {
		if got := p.Cost(c.usage, c.cache); math.Abs(got-c.want) > 1e-9 {
			t.Errorf("%+v costs %v, want %v", c.usage, got, c.want)
		}
	}
}

func TestLargeImagesAreScaled(t *testing.T) {
	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, 4000, 100))); err != nil {
		t.Fatal(err)
	}
	scaled, err := NewImage(file.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	if size, err := png.DecodeConfig(bytes.NewReader(scaled.Data)); err != nil || size.Width != 2000 || size.Height != 50 {
		t.Errorf("%+v, %v", size, err)
	}
	if _, err := NewImage(file.Bytes()[:100]); err == nil {
		t.Error("half an image was accepted")
	}
}

func TestChineseIsNotUnderestimated(t *testing.T) {
	if english, chinese := EstimateTokens(strings.Repeat("word", 100)), EstimateTokens(strings.Repeat("中文", 200)); english != 100 || chinese != 400 {
		t.Errorf("400 letters are %d tokens, and 400 characters %d", english, chinese)
	}
}

func TestHalfASurrogatePairIsNotSentBack(t *testing.T) {
	if got := string(NewCall("1", "t", `{"half": "\ud83d", "whole": "\ud83d\ude00"}`).Input); got != "{\"half\":\"\ufffd\","+`"whole":"\ud83d\ude00"}` {
		t.Error(got)
	}
}
