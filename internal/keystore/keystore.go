// Package keystore keeps what `bamboo login` is given. One private file lists the logins, so that a run can tell which
// providers are set up without waking the system's keyring. A key is in that keyring, or else in the file.
package keystore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/bamboo/bamboo/internal/paths"
)

const (
	version     = 1
	maxFileSize = 1e6
	lockTimeout = 2 * keyringTimeout
)

// Login is what is stored for one provider.
type Login struct {
	// Variable is the environment variable that the key stands in for. A profile that gives the provider another
	// means another key.
	Variable string `json:"variable,omitempty"`
	// BaseURL is set if the login is for another address than the provider's usual one.
	BaseURL string `json:"base_url,omitempty"`
	// Key is empty if it is in the keyring, or the server needs none.
	Key       string `json:"key,omitempty"`
	InKeyring bool   `json:"in_keyring,omitempty"`
}

// HasKey reports whether there is a key in either place.
func (l Login) HasKey() bool { return l.Key != "" || l.InKeyring }

type file struct {
	Version int              `json:"version"`
	Logins  map[string]Login `json:"logins"`
}

// Path is that of the file. It is in the data folder, which neither commands nor the file tools can read.
func Path() string { return filepath.Join(paths.Data(), "logins.json") }

// All returns the logins, by provider.
func All() (map[string]Login, error) {
	data, err := paths.ReadFile(Path(), maxFileSize)
	if errors.Is(err, fs.ErrNotExist) {
		return map[string]Login{}, nil
	}
	if err != nil {
		return nil, err
	}

	var stored file
	if err := json.Unmarshal(data, &stored); err != nil || stored.Version != version || stored.Logins == nil {
		return nil, fmt.Errorf("%s is damaged or from a newer bamboo; upgrade, or delete it and log in again", Path())
	}
	return stored.Logins, nil
}

// Key returns the key of a provider's login.
func Key(ctx context.Context, provider string, login Login) (string, error) {
	if !login.InKeyring {
		return login.Key, nil
	}
	key, err := readKeyring(ctx, provider)
	if err != nil {
		return "", fmt.Errorf("the key of %s is in the system's keyring, which cannot be read here: %w; "+
			"unlock it, or run `bamboo login %[1]s --no-keyring`", provider, err)
	}
	return key, nil
}

// Save stores a login in place of any earlier one, and returns it as it is stored. Its key goes to the keyring if that
// is wanted and works.
func Save(ctx context.Context, provider string, login Login, useKeyring bool) (Login, error) {
	err := change(func(logins map[string]Login) error {
		if useKeyring && login.Key != "" && writeKeyring(ctx, provider, login.Key) == nil {
			login.Key = ""
			login.InKeyring = true
		}
		if ctx.Err() != nil { // Whoever stops at the keyring's prompt has not chosen the file.
			return context.Cause(ctx)
		}
		if logins[provider].InKeyring && !login.InKeyring {
			_ = deleteFromKeyring(ctx, provider) // A keyring that has stopped working is why people log in again.
		}
		logins[provider] = login
		return nil
	})
	return login, err
}

// Remove forgets a provider's login, and reports whether there was one.
func Remove(ctx context.Context, provider string) (found bool, err error) {
	err = change(func(logins map[string]Login) error {
		var login Login
		login, found = logins[provider]
		if login.InKeyring {
			if err := deleteFromKeyring(ctx, provider); err != nil {
				return fmt.Errorf("the key of %s cannot be taken out of the system's keyring: %w; "+
					"unlock it, and try again", provider, err)
			}
		}
		delete(logins, provider)
		return nil
	})
	return found, err
}

// change edits the file. Processes take turns.
func change(edit func(map[string]Login) error) error {
	lock, err := paths.Acquire(Path()+".lock", lockTimeout)
	if err != nil {
		return fmt.Errorf("cannot lock %s: %w", Path(), err)
	}
	defer lock.Close()

	logins, err := All()
	if err != nil {
		return err
	}
	if err := edit(logins); err != nil {
		return err
	}
	data, err := json.MarshalIndent(file{Version: version, Logins: logins}, "", "  ")
	if err != nil {
		return err
	}
	return paths.WriteDurably(Path(), data)
}
