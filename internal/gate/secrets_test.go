package gate

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/bamboo/bamboo/internal/event"
	"github.com/bamboo/bamboo/internal/llm"
	"github.com/bamboo/bamboo/internal/policy"
	"github.com/bamboo/bamboo/internal/secret"
	"github.com/bamboo/bamboo/internal/tools"
	"github.com/bamboo/bamboo/internal/tools/file"
)

const envFile = "DB_PASSWORD=first-value-1\nAPI_TOKEN=second-value-2\nPORT=3000\n"

// gateBesideEnvFile returns a gate with the file tools, and a person who approves and keeps each preview.
func gateBesideEnvFile(t *testing.T) (gate *Gate, previews *[]string) {
	workspace, _ := filepath.EvalSymlinks(t.TempDir())
	if err := os.WriteFile(filepath.Join(workspace, ".env"), []byte(envFile), 0o600); err != nil {
		t.Fatal(err)
	}

	previews = &[]string{}
	gate = gateFor(t, nil)
	gate.Policy = &policy.Policy{Mode: policy.AskMode, Workspaces: []string{workspace}}
	gate.Finder = &secret.Finder{Secrets: gate.Secrets, Folders: []string{workspace}}
	gate.QuestionLock = &sync.Mutex{}
	gate.Approver = func(_ context.Context, question event.PermissionRequest) Approval {
		*previews = append(*previews, question.Preview)
		return Approval{Allow: true}
	}
	files := &file.Files{
		Workspace:     workspace,
		MaxOutput:     1000,
		MayList:       func(tools.Path) bool { return true },
		Screen:        gate.Redact,
		ScreenAllowed: gate.RedactDeclared,
	}
	gate.Tools = files.Tools()
	return gate, previews
}

func TestAnApprovedReadShowsTheValuesOnce(t *testing.T) {
	gate, _ := gateBesideEnvFile(t)
	read := gate.Call(t.Context(), llm.NewCall("1", "file_read", `{"file_path": ".env"}`)).End.Output
	if !strings.Contains(read, "first-value-1") {
		t.Errorf("the approved read gave %q", read)
	}
	found := gate.Call(t.Context(), llm.NewCall("2", "file_search", `{"pattern": "DB_"}`)).End.Output
	if !strings.Contains(found, "DB_PASSWORD="+secret.Mask) {
		t.Errorf("a later search gave %q", found)
	}
}

func TestAPersonSeesAllThatTheModelWrote(t *testing.T) {
	gate, previews := gateBesideEnvFile(t)
	const edit = `{"file_path": ".env", "old_string": "3000", "new_string": "second-value-2"}`
	diff := gate.Call(t.Context(), llm.NewCall("1", "file_edit", edit)).End.Diff

	preview := strings.Join(*previews, "")
	if !strings.Contains(preview, "+PORT=second-value-2") || strings.Contains(preview, "first-value-1") {
		t.Errorf("the person was shown %q", preview)
	}
	if diff == "" || strings.Contains(diff, "-value-") {
		t.Errorf("the diff is %q", diff)
	}
}

func TestAPatchKeepsWhatTheFilesHadBefore(t *testing.T) {
	gate, _ := gateBesideEnvFile(t)
	const kept = "-old = 'first-value-1'\n+new = 'first-value-1'\n"
	got, err := gate.RedactPatch("shell", kept+"+added = 'second-value-2'\n")
	if want := kept + "+added = '[redacted]'\n"; got != want || err != nil {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}
