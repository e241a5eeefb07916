package rights

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"

	"github.com/bamboo/bamboo/internal/config"
	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/preset"
	"github.com/bamboo/bamboo/internal/profile"
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/standin"
)

// accessOf returns the entries of a profile's access, in the order of their names.
func accessOf(c *config.Config) ([]policy.Access, error) {
	if len(c.Profile.Access) > 0 && !standin.Supported {
		return nil, errors.New("access works only on Linux; here, use sandbox.except")
	}
	var all []policy.Access
	var faults []error
	for _, name := range slices.Sorted(maps.Keys(c.Profile.Access)) {
		access := resolveAccess(c, name, c.Profile.Access[name])
		if err := checkAccess(c, access); err != nil {
			faults = append(faults, fmt.Errorf("access.%s: %w", name, err))
			continue
		}
		all = append(all, access)
	}
	return all, errors.Join(faults...)
}

func resolveAccess(c *config.Config, name string, written profile.Access) policy.Access {
	access := policy.Access{
		Name:            name,
		Preset:          written.Preset,
		Commands:        written.Commands,
		ReadOnly:        written.ReadOnly,
		Variables:       written.Variables(),
		PassedVariables: written.PassEnv,
		Paths:           c.Real(written.Paths),
		Writable:        c.Real(written.Writable),
		InWorkspace:     written.InWorkspace,
	}
	if known := preset.Named(written.Preset); known != nil {
		access.Paths = append(access.Paths, c.Real(known.Paths)...)
		access.Writable = append(access.Writable, c.Real(known.Caches)...)
	}

	// A variable such as KUBECONFIG or SSH_AUTH_SOCK is of no use without the file that it names.
	for _, variable := range access.Variables {
		for _, path := range filepath.SplitList(os.Getenv(variable)) {
			info, err := os.Stat(path)
			if secret.IsPath(path) && path != os.DevNull && (err != nil || !info.IsDir()) {
				access.Paths = append(access.Paths, paths.Real("", path))
			}
		}
	}
	return access
}

func checkAccess(c *config.Config, access policy.Access) error {
	programs := access.Programs()
	if len(programs) == 0 {
		return errors.New("it names no command; give it a preset, or commands such as \"deployctl status *\"")
	}
	for _, program := range programs {
		if !regexp.MustCompile(`^\w[\w.+-]*$`).MatchString(program) {
			return fmt.Errorf("%q is not the bare name of a program; "+
				"put its folder on PATH, outside the workspace", program)
		}
		if policy.RunsAnything(program) {
			return fmt.Errorf("%s runs whatever it is given, so all would have the access; "+
				"name the program itself", program)
		}
	}

	for _, path := range access.Paths {
		if paths.Within(path, c.Workspace) || paths.Within(path, paths.Real("", paths.Home())) {
			return fmt.Errorf("its paths are hidden from all other commands, so they cannot be as wide as %s", path)
		}
	}
	return nil
}

// accessPaths lists what only the programs that have access may see.
func accessPaths(all []policy.Access) []string {
	var private []string
	for _, access := range all {
		private = append(private, access.Paths...)
	}
	return private
}

// narrowAccess keeps the entries that a ceiling has too, just as they are.
func (r *Rights) narrowAccess(ceiling *Rights) {
	r.Policy.Access = slices.DeleteFunc(slices.Clone(r.Policy.Access), func(own policy.Access) bool {
		isSame := func(above policy.Access) bool { return reflect.DeepEqual(own, above) }
		if slices.ContainsFunc(ceiling.Policy.Access, isSame) {
			return false
		}
		r.Warnings = append(r.Warnings, fmt.Sprintf("access.%s is left out, since whoever started this agent "+
			"does not have it in the same form", own.Name))
		return true
	})
}

// accessDigests describes the entries as they are written, since a job may have other variables than this run.
func accessDigests(c *config.Config, held []policy.Access) []string {
	var digests []string
	for _, access := range held {
		digests = append(digests, digest("the access "+access.Name, c.Profile.Access[access.Name]))
	}
	return digests
}
