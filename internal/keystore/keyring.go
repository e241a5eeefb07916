package keystore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zalando/go-keyring"
)

const (
	// service is the name under which the keyring lists bamboo's keys.
	service = "bamboo"
	// keyringTimeout gives a person time to unlock the keyring, and keeps an unattended run from waiting for ever.
	keyringTimeout = 30 * time.Second
)

func readKeyring(ctx context.Context, provider string) (string, error) {
	return askKeyring(ctx, func() (string, error) { return keyring.Get(service, provider) })
}

func writeKeyring(ctx context.Context, provider, key string) error {
	_, err := askKeyring(ctx, func() (string, error) { return "", keyring.Set(service, provider, key) })
	return err
}

func deleteFromKeyring(ctx context.Context, provider string) error {
	_, err := askKeyring(ctx, func() (string, error) { return "", keyring.Delete(service, provider) })
	if errors.Is(err, keyring.ErrNotFound) {
		return nil
	}
	return err
}

// askKeyring abandons a request that takes too long, since the library's cannot be cancelled.
func askKeyring(ctx context.Context, request func() (string, error)) (string, error) {
	type answer struct {
		value string
		err   error
	}
	answered := make(chan answer, 1)
	go func() {
		value, err := request()
		answered <- answer{value: value, err: err}
	}()

	select {
	case got := <-answered:
		return got.value, got.err
	case <-time.After(keyringTimeout):
		return "", fmt.Errorf("it did not answer in %s", keyringTimeout)
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}
