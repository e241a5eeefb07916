package cli

import "github.com/bamboo/bamboo/internal/journal"

// optionalArg returns the argument at index, or "" if it was not given.
func optionalArg(args []string, index int) string {
	if index >= len(args) {
		return ""
	}
	return args[index]
}

// namedOrLatestSession returns the id of the session that args names, or else of the workspace's latest.
func namedOrLatestSession(f *profileFlags, args []string) (string, error) {
	if len(args) > 0 {
		id, err := journal.Find(args[0])
		return id, usage(err)
	}

	workspace, err := f.workspace()
	if err != nil {
		return "", err
	}
	id, err := journal.Latest(workspace, true)
	return id, usage(err)
}
