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
	return paths.RecordFile("approvals", workspace, ".json")
}

// Approvals returns a workspace's saved rules.
func Approvals(workspace string) ([]string, error) {
	path := ApprovalsPath(workspace)
	data, err := paths.ReadFile(path, maxFileSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	var saved approvals
	if err := json.Unmarshal(data, &saved); err != nil || saved.Version > approvalsVersion {
		return nil, fmt.Errorf("%s is damaged or from a newer bamboo; delete it, or upgrade", path)
	}
	return saved.Allow, nil
}

// Approve saves more rules for a workspace. Several processes may do so at once.
func Approve(workspace string, rules []string) error {
	return changeApprovals(workspace, func(allowed []string) []string { return append(allowed, rules...) })
}

// Revoke removes one of a workspace's saved rules.
func Revoke(workspace, rule string) error {
	return changeApprovals(workspace, func(allowed []string) []string {
		return slices.DeleteFunc(allowed, func(saved string) bool { return saved == rule })
	})
}

func changeApprovals(workspace string, change func([]string) []string) error {
	path := ApprovalsPath(workspace)
	lock, err := lockFile(path)
	if err != nil {
		return err
	}
	defer lock.Close()

	allowed, err := Approvals(workspace)
	if err != nil {
		return err
	}
	allowed = change(allowed)
	slices.Sort(allowed)

	saved := approvals{
		Version:   approvalsVersion,
		Workspace: workspace,
		Allow:     slices.Compact(allowed),
	}
	data, err := json.MarshalIndent(saved, "", "  ")
	if err != nil {
		return err
	}
	return paths.WriteFile(path, data)
}
