package repl

import (
	"context"
	"errors"

	"github.com/bamboo/bamboo/internal/login"
	"github.com/bamboo/bamboo/internal/ui"
)

// offerLogin shows why there is no model, and the shortest way to one.
func (c *conversation) offerLogin(cause error) {
	c.tell(ui.Plain, cause.Error())
	c.tell(ui.Dim, "A variable must be set before bamboo starts. For a local server, start it and type /model.")
	if c.screen.loginDialog() != nil {
		c.tell(ui.Bold, "Press Enter to log in now.")
	}
}

func (c *conversation) login(ctx context.Context, providerName string) error {
	dialog := c.screen.loginDialog()
	if dialog == nil {
		return errors.New("this terminal would show your key; leave, and run `bamboo login`")
	}
	loaded, err := c.host.Load(c.settings)
	if err != nil {
		return err
	}

	result, err := login.Run(ctx, loaded, login.Request{Provider: providerName, Dialog: dialog})
	for _, warning := range result.Warnings {
		c.warn(warning)
	}
	if err != nil {
		return err
	}
	c.tell(ui.Plain, result.String())

	if result.Model != "" {
		return c.model(ctx, result.Model)
	}
	return c.open(ctx)
}
