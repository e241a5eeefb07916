// Package webhook tells whether a request comes from the sender that shares a secret, and reads its event.
package webhook

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Scheme is a way to prove that one has the secret.
type Scheme string

// The schemes.
const (
	Bearer   Scheme = "bearer"
	GitHub   Scheme = "github"
	Slack    Scheme = "slack"
	Standard Scheme = "standard"
)

// maxClockSkew is how far a signed time may be from ours. It bounds how long a recorded request can be played again.
const maxClockSkew = 5 * time.Minute

// Auth checks requests against one secret.
type Auth struct {
	Scheme Scheme
	key    []byte
}

// NewAuth takes a secret as its sender shows it.
func NewAuth(scheme Scheme, secret string) (Auth, error) {
	key := []byte(secret)
	if scheme == Standard {
		var err error
		key, err = base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
		if err != nil {
			return Auth{}, errors.New("the secret is not base64; give it as its sender does, starting with whsec_")
		}
	}
	if len(key) == 0 {
		return Auth{}, errors.New("the secret is empty, so anyone could start the job; set one")
	}
	return Auth{Scheme: scheme, key: key}, nil
}

// CheckHeaders refuses what can be refused before any of the body is read.
func (a Auth) CheckHeaders(header http.Header, now time.Time) error {
	switch a.Scheme {
	case GitHub:
		return require(header, "X-Hub-Signature-256")
	case Slack:
		if err := require(header, "X-Slack-Signature", "X-Slack-Request-Timestamp"); err != nil {
			return err
		}
		return checkTime(header.Get("X-Slack-Request-Timestamp"), now)
	case Standard:
		if err := require(header, "webhook-id", "webhook-timestamp", "webhook-signature"); err != nil {
			return err
		}
		return checkTime(header.Get("webhook-timestamp"), now)
	default:
		return a.checkBearer(header)
	}
}

// Check reports why a request is not the sender's, or returns nil.
func (a Auth) Check(header http.Header, body []byte, now time.Time) error {
	if err := a.CheckHeaders(header, now); err != nil {
		return err
	}

	switch a.Scheme {
	case GitHub:
		want := "sha256=" + hex.EncodeToString(a.sign("", body))
		return matchAny(want, header.Get("X-Hub-Signature-256"))
	case Slack:
		prefix := "v0:" + header.Get("X-Slack-Request-Timestamp") + ":"
		want := "v0=" + hex.EncodeToString(a.sign(prefix, body))
		return matchAny(want, header.Get("X-Slack-Signature"))
	case Standard:
		prefix := header.Get("webhook-id") + "." + header.Get("webhook-timestamp") + "."
		want := "v1," + base64.StdEncoding.EncodeToString(a.sign(prefix, body))
		// A sender that is changing its secret signs with both.
		return matchAny(want, strings.Fields(header.Get("webhook-signature"))...)
	default:
		return nil
	}
}

func (a Auth) checkBearer(header http.Header) error {
	scheme, token, _ := strings.Cut(header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return errors.New("there is no token; send it as Authorization: Bearer TOKEN")
	}
	// Digests are all of one length, so the time that this takes does not give the token's away.
	got := sha256.Sum256([]byte(strings.TrimSpace(token)))
	want := sha256.Sum256(a.key)
	if !hmac.Equal(got[:], want[:]) {
		return errors.New("the token is wrong")
	}
	return nil
}

func (a Auth) sign(prefix string, body []byte) []byte {
	mac := hmac.New(sha256.New, a.key)
	mac.Write([]byte(prefix))
	mac.Write(body)
	return mac.Sum(nil)
}

func matchAny(want string, signatures ...string) error {
	for _, signature := range signatures {
		if hmac.Equal([]byte(signature), []byte(want)) {
			return nil
		}
	}
	return errors.New("the signature is wrong; check that both sides have the same secret")
}

func require(header http.Header, names ...string) error {
	for _, name := range names {
		if header.Get(name) == "" {
			return fmt.Errorf("there is no %s header; give the sender the secret, so that it signs", name)
		}
	}
	return nil
}

func checkTime(written string, now time.Time) error {
	seconds, err := strconv.ParseInt(written, 10, 64)
	isRecent := seconds >= now.Add(-maxClockSkew).Unix() && seconds <= now.Add(maxClockSkew).Unix()
	if err != nil || !isRecent {
		return errors.New("the timestamp is not within 5 minutes of now; sign the event again, or check the clocks")
	}
	return nil
}
