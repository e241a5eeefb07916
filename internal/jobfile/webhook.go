package jobfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bamboo/bamboo/internal/flow/template"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/schedule"
	"github.com/bamboo/bamboo/internal/text"
	"github.com/bamboo/bamboo/internal/webhook"
)

// defaultRemember outlasts the three days for which senders try again.
const defaultRemember = 7 * 24 * time.Hour

const optionalFieldAdvice = `; read a field that may be missing as in (index .event "name")`

type writtenWebhook struct {
	Auth     string             `json:"auth" enum:"bearer,github,slack,standard"`
	Secret   profile.Credential `json:"secret"`
	Key      string             `json:"key"`
	Remember profile.Duration   `json:"remember" min:"1"`
}

// Webhook says which requests are a job's events.
type Webhook struct {
	Auth webhook.Auth
	// Remember is how long a key keeps a repeat from running.
	Remember time.Duration

	// Each of these is nil if the job has none.
	key       *template.Template
	condition *template.Template
}

func newWebhook(written writtenWebhook, condition string) (*Webhook, error) {
	scheme := cmp.Or(webhook.Scheme(written.Auth), webhook.Bearer)
	auth, err := webhook.NewAuth(scheme, written.Secret.Value)
	if err != nil {
		return nil, fmt.Errorf("webhook: %w", err)
	}
	hook := &Webhook{Auth: auth, Remember: cmp.Or(time.Duration(written.Remember), defaultRemember)}

	if written.Key != "" {
		hook.key, err = checkTemplate(template.ParseExpression(written.Key))
		if err != nil {
			return nil, fmt.Errorf("webhook key: %w", err)
		}
	}
	if condition != "" {
		hook.condition, err = checkTemplate(template.ParseExpression(condition))
		if err != nil {
			return nil, fmt.Errorf("if: %w", err)
		}
	}
	return hook, nil
}

// checkTemplate takes what a parser has returned, and refuses a template that reads anything but the event.
func checkTemplate(parsed *template.Template, parseErr error) (*template.Template, error) {
	if parseErr != nil {
		return nil, parseErr
	}
	known := []string{"event", "github_event"}
	for _, reference := range parsed.References() {
		if !slices.Contains(known, reference[0]) {
			return nil, fmt.Errorf("there is no value %q; %s", reference[0], text.Suggest(reference[0], known))
		}
	}
	return parsed, nil
}

// isEventText is true of all that a job's templates can read.
func isEventText(template.Reference) bool { return true }

func templateData(received *schedule.Event) template.Values {
	if received == nil {
		return nil
	}
	return template.Values{"event": template.Decode(received.Body), "github_event": received.Kind}
}

// Wants reports whether the job's `if` lets an event through.
func (w *Webhook) Wants(received *schedule.Event) (bool, error) {
	if w.condition == nil {
		return true, nil
	}
	isWanted, err := w.condition.IsTrue(templateData(received))
	if err != nil {
		return false, fmt.Errorf("the event does not fit the job's `if`: %w%s", err, optionalFieldAdvice)
	}
	return isWanted, nil
}

// Key returns what tells an event from others. For a job that names nothing, that is the sender's id of the delivery.
func (w *Webhook) Key(received *schedule.Event, deliveryID string) (string, error) {
	if w.key == nil {
		return deliveryID, nil
	}
	key, err := w.key.Text(templateData(received))
	if err != nil {
		return "", fmt.Errorf("the event does not fit the job's `key`: %w", err)
	}
	if strings.TrimSpace(key) == "" {
		return "", errors.New("the job's `key` is empty for this event, so a repeat could not be told from a new one")
	}
	return key, nil
}
