package jobfile

import (
	"errors"
	"fmt"
	"slices"

	"golang.org/x/net/http/httpguts"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/schedule"
)

// Receiver is an address that hears of runs.
type Receiver struct {
	URL     profile.Credential            `json:"url"`
	On      []string                      `json:"on" enum:"ok,failed,paused,missed"`
	Headers map[string]profile.Credential `json:"headers"`
}

// Wants reports whether the receiver is to hear of a run with this status. One that names none hears of all.
func (r Receiver) Wants(status event.Status) bool {
	occasion := "failed"
	if status == event.StatusOK || status == event.StatusPaused || status == schedule.Missed {
		occasion = string(status)
	}
	return r.On == nil || slices.Contains(r.On, occasion)
}

func (f *File) addReceiver(name string) error {
	if err := schedule.CheckName(name); err != nil {
		return err
	}
	receiver := f.Receivers[name]
	if !profile.URL(receiver.URL.Value).Valid() {
		return errors.New("give it a `url` that starts with http:// or https://")
	}
	f.addSecret(receiver.URL)

	for header, value := range receiver.Headers {
		if !httpguts.ValidHeaderFieldName(header) {
			return fmt.Errorf("%q cannot be the name of a header; use letters, digits and dashes", header)
		}
		f.SecretVariables = append(f.SecretVariables, value.Variables...)
	}
	return nil
}

func (f *File) addSecret(credential profile.Credential) {
	f.Secrets = append(f.Secrets, credential.Value)
	f.SecretVariables = append(f.SecretVariables, credential.Variables...)
}
