package profile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/bamboo/bamboo/internal/paths"
)

const approvalsVersion = 1

// approvals are the allow rules that the user has given for one workspace by answering "always".
// They are kept in the user's data, where neither the repository nor a command can add to them.
type approvals struct {
	Version   int      `json:"version"`
	Workspace string   `json:"workspace"`
	Allow     []string `json:"allow"`
}

// ApprovalsPath returns the file of a workspace's saved rules.
func ApprovalsPath(workspace string) string {
	return paths.Record("approvals", workspace, ".json")
}

// Approvals returns a workspace's saved rules.
func Approvals(workspace string) ([]string, error) {
	var saved approvals
	path := ApprovalsPath(workspace)
	data, err := paths.ReadFile(path, maxFileSize)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case json.Unmarshal(data, &saved) != nil || saved.Version > approvalsVersion:
		return nil, fmt.Errorf("%s is damaged or from a newer bamboo; delete it, or upgrade", path)
	}
	return saved.Allow, nil
}

// Approve saves more rules for a workspace.
func Approve(workspace string, rules []string) error {
	all, err := Approvals(workspace)
	if err != nil {
		return err
	}
	all = slices.Compact(slices.Sorted(slices.Values(append(all, rules...))))
	data, err := json.MarshalIndent(approvals{approvalsVersion, workspace, all}, "", "  ")
	if err != nil {
		return err
	}
	return paths.WriteFile(ApprovalsPath(workspace), data)
}
