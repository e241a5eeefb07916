package serve

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/jobfile"
	"github.com/bamboo/bamboo/internal/text"
)

const (
	deliveryTimeout = 10 * time.Second
	// maxQuotedReply is how much of a receiver's refusal goes in the log.
	maxQuotedReply = 200
)

// sender posts the notices of one round to one receiver.
type sender struct {
	// silence is set once the receiver has failed to answer. That counts for the rest of the round too, or else each
	// notice of a storm would wait for its own timeout.
	silence *failedPost
}

// failedPost says how a delivery failed, in words that leave out the address, which is a secret.
type failedPost struct {
	how string
	// isFinal is true if the receiver has refused, so that another try would do no better.
	isFinal    bool
	retryAfter time.Duration
}

// post follows no redirect, which would turn the request into a GET and look like a delivery.
func (s *sender) post(ctx context.Context, receiver jobfile.Receiver, body []byte) *failedPost {
	if s.silence != nil {
		return s.silence
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, receiver.URL.Value, bytes.NewReader(body))
	if err != nil {
		return &failedPost{how: "its url cannot be used", isFinal: true}
	}
	request.Header.Set("Content-Type", "application/json")
	for name, value := range receiver.Headers {
		request.Header.Set(name, value.Value)
	}

	client := http.Client{
		Timeout:       deliveryTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if withAddress, ok := errors.AsType[*url.Error](err); ok {
		err = withAddress.Err
	}
	if err != nil {
		s.silence = &failedPost{how: err.Error()}
		return s.silence
	}
	defer response.Body.Close()

	said, _ := io.ReadAll(io.LimitReader(response.Body, maxQuotedReply)) // The status is what counts.
	if response.StatusCode/100 == 2 {
		return nil
	}
	return refusedPost(response, string(said))
}

func refusedPost(response *http.Response, said string) *failedPost {
	status := response.StatusCode
	failure := &failedPost{
		how:     fmt.Sprint("HTTP ", status),
		isFinal: status < 500 && status != http.StatusTooManyRequests && status != http.StatusRequestTimeout,
	}
	// Slack answers with one word, such as channel_not_found. A page may repeat the address.
	if said = text.OneLine(text.Valid(said)); said != "" && !strings.ContainsAny(said, "/?%") {
		failure.how += ": " + said
	}
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31); err == nil {
		failure.retryAfter = time.Duration(seconds) * time.Second
	}
	return failure
}
