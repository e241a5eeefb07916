package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/bamboo/bamboo/internal/lsp"
	"github.com/bamboo/bamboo/internal/toolbox"
)

// checkLanguageServers starts each server as an edit would. None can fail a run, so none fails the check.
func (d *doctor) checkLanguageServers(ctx context.Context, box *toolbox.Toolbox) {
	definitions := box.LanguageServers.Definitions
	var absent []string
	for _, definition := range definitions {
		program, err := box.ProbeLanguageServer(ctx, definition)
		switch {
		case err == nil:
			d.pass("lsp", fmt.Sprintf("%s: %s, for %s", definition.Name, program, strings.Join(definition.Files, " ")))
		case definition.Optional && errors.Is(err, lsp.ErrNotInstalled):
			absent = append(absent, definition.Commands[0][0])
		default:
			d.warn("lsp", fmt.Sprintf("%s: %v", definition.Name, err))
		}
	}
	if len(absent) > 0 && len(absent) == len(definitions) {
		d.warn("lsp", "auto has found no server on the PATH; install one of "+strings.Join(absent, ", "))
	}
}
