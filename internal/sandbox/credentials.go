package sandbox

import (
	"os"
	"path/filepath"

	"github.com/bamboo/bamboo/internal/paths"
	"github.com/bamboo/bamboo/internal/toolchain"
)

// Credentials lists where keys and tokens are usually kept, the settings of package tools that hold any, and bamboo's
// own config and data. Settings that have been moved into the workspace, as CI jobs do, count as the project's files.
func Credentials(workspace string) []string {
	config := paths.XDG("XDG_CONFIG_HOME", ".config")
	places := []string{
		".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".oci",
		".password-store", ".terraform.d", ".vault-token",
		".netrc", ".git-credentials", ".npmrc", ".pypirc", ".pgpass", ".my.cnf",
		".cargo/credentials", ".cargo/credentials.toml",
		".claude/.credentials.json", ".claude.json", ".codex/auth.json", ".cache/huggingface/token",
		".local/share/keyrings", "Library/Keychains",
		config + "/gcloud", config + "/gh", config + "/git/credentials", config + "/rclone", config + "/op",
		paths.XDG("XDG_DATA_HOME", ".local/share") + "/uv/credentials",
		paths.Config(), paths.Data(),
	}
	for _, settings := range toolchain.PrivateSettings() {
		if !belongsToProject(workspace, paths.Real("", settings)) {
			places = append(places, settings)
		}
	}
	places = append(places, credentialsInEnvironment(workspace)...)

	var batch paths.Batch
	home := batch.Real("", paths.Home())
	for i, place := range places {
		places[i] = batch.Real(home, place)
	}
	return places
}

// belongsToProject reports whether a path is in the workspace, and not merely because the home folder is.
func belongsToProject(workspace, path string) bool {
	return paths.Within(workspace, path) && !paths.Within(workspace, paths.Real("", paths.Home()))
}

// isApartFromProject reports whether a path can be hidden without hiding any of the project.
func isApartFromProject(workspace, path string) bool {
	return !belongsToProject(workspace, path) && !paths.Within(path, workspace)
}

// credentialsInEnvironment lists the places to which variables have moved credentials. A relative path starts
// from bamboo's own folder, as it does for the clouds' libraries, and one that leads into the project is its file.
func credentialsInEnvironment(workspace string) []string {
	variables := []string{
		"AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
		"GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_CONFIG", "AZURE_CONFIG_DIR", "KUBECONFIG", "GNUPGHOME",
	}

	var places []string
	for _, variable := range variables {
		for _, path := range filepath.SplitList(os.Getenv(variable)) {
			place, err := filepath.Abs(path)
			if err != nil || path == os.DevNull {
				continue
			}
			if filepath.IsAbs(path) || isApartFromProject(workspace, paths.Real("", place)) {
				places = append(places, place)
			}
		}
	}
	return places
}
