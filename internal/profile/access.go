package profile

import (
	"slices"

	"github.com/bamboo/bamboo/internal/preset"
)

// Access gives some commands the network, and paths and variables that no other command gets.
type Access struct {
	// The reading commands of this program, with its usual paths and variables
	Preset string `json:"preset,omitempty" enum:"kubectl,journalctl,systemctl,docker,aws,gh"`
	// Patterns of commands, such as "deployctl status *"
	Commands []string `json:"commands,omitempty"`
	// Says that those commands change nothing, so they run in every mode
	ReadOnly bool `json:"read_only,omitempty"`
	// Names of variables that only they get
	Env []string `json:"env,omitempty"`
	// Names of variables that a line or a step may set for them
	PassEnv []string `json:"pass_env,omitempty"`
	// Paths that only they can read
	Paths []string `json:"paths,omitempty"`
	// Paths that they can write
	Writable []string `json:"writable,omitempty"`
	// Starts them in the caller's folder, whose files may then configure them
	InWorkspace bool `json:"in_workspace,omitempty"`
}

// Variables names those that it keeps from all other commands.
func (a Access) Variables() []string {
	if known := preset.Named(a.Preset); known != nil {
		return slices.Concat(a.Env, known.Secrets)
	}
	return a.Env
}
