package profile

import (
	"cmp"
	"os"

	"github.com/bamboo/bamboo/internal/paths"
)

// Name is the value of --profile that loads this profile from any folder: its name, or the absolute path of
// its file. An agent's profile has the name of the one that was loaded.
func (p *Loaded) Name() string {
	name := cmp.Or(p.common.sources.Name, Default)
	if !IsPath(name) {
		return name
	}
	here, _ := os.Getwd() // Without it the path stays as it was written.
	return paths.Abs(here, name)
}
