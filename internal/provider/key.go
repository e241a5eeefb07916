package provider

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/bamboo/bamboo/internal/keystore"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/proc"
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/text"
)

const keyCommandTimeout = 30 * time.Second

// renewableKey is a provider's key, which is fetched again when it is refused. A command may print a token that
// lasts only an hour.
type renewableKey struct {
	provider *Provider
	secrets  *secret.Set

	mu    sync.Mutex
	value string
}

func (k *renewableKey) current() string {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.value
}

// fetch gets the key from its source. The caller holds k.mu, unless nobody else has k yet.
func (k *renewableKey) fetch(ctx context.Context) error {
	value, err := k.provider.key(ctx)
	if err != nil {
		return err
	}
	k.secrets.Add(value)
	k.value = value
	return nil
}

// renew returns the key to use in place of one that was refused. Of many agents that were refused together, only
// the first fetches it.
func (k *renewableKey) renew(ctx context.Context, refused string) (string, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.value != refused {
		return k.value, nil
	}
	if err := k.fetch(ctx); err != nil {
		return "", &llm.Error{Fault: llm.FaultAuth, Message: "the key was refused, and then " + err.Error()}
	}
	return k.value, nil
}

// key returns the provider's key: from its command if it has one, and otherwise from its variable or its login.
func (p *Provider) key(ctx context.Context) (string, error) {
	if p.login.HasKey() {
		return keystore.Key(ctx, p.Name, p.login)
	}

	key := os.Getenv(p.APIKeyEnv)
	source := p.APIKeyEnv
	if p.APIKeyCommand != "" {
		output, err := runKeyCommand(ctx, p.APIKeyCommand)
		if err != nil {
			return "", fmt.Errorf("providers.%s.api_key_command failed: %w", p.Name, err)
		}
		key = output
		source = "the output of providers." + p.Name + ".api_key_command"
	}

	key = strings.TrimSpace(key)
	if key == "" && p.APIKeyCommand != "" {
		return "", fmt.Errorf("provider %s needs a key, and %s is empty; set it, or choose another model with -m",
			p.Name, source)
	}
	if key == "" && !p.KeyOptional {
		if _, err := keystore.All(); err != nil {
			return "", err
		}
		return "", fmt.Errorf("provider %s needs a key, and %s is empty; set it, run `bamboo login %[1]s`, "+
			"or choose another model with -m", p.Name, source)
	}
	if strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "", fmt.Errorf("%s holds a line break or a character that no key has; give the key alone", source)
	}
	return key, nil
}

// runKeyCommand runs a shell line and returns what it printed.
func runKeyCommand(ctx context.Context, line string) (string, error) {
	command := proc.Command{Argv: proc.Shell(line), Env: os.Environ()}
	output, err := proc.Capture(ctx, command, nil, keyCommandTimeout)
	if err != nil {
		return "", err
	}
	if output.Code != 0 {
		return "", fmt.Errorf("exit code %d: %s", output.Code, text.Clip(text.OneLine(output.Stderr), 500))
	}
	return output.Stdout, nil
}
