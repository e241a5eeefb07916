package paths

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
)

// Home is the user's home folder. It does not rely on HOME, which cron and service managers may not set.
func Home() string {
	if home, err := os.UserHomeDir(); err == nil {
		return home
	}
	if account, err := user.Current(); err == nil && account.HomeDir != "" {
		return account.HomeDir
	}
	return string(filepath.Separator)
}

// Config is the folder of the user's settings and profiles.
func Config() string {
	return filepath.Join(XDG("XDG_CONFIG_HOME", ".config"), "bamboo")
}

// Data is the folder of what bamboo must keep.
func Data() string {
	return filepath.Join(XDG("XDG_DATA_HOME", ".local/share"), "bamboo")
}

// Cache is the folder of what bamboo can do without.
func Cache() string {
	return filepath.Join(XDG("XDG_CACHE_HOME", ".cache"), "bamboo")
}

// XDG returns the folder in the variable if it is absolute, and otherwise fallback under the home folder.
func XDG(variable, fallback string) string {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(Home(), fallback)
}

// RecordFile returns the file that holds what bamboo keeps about a subject, such as a path or a URL. The
// file is in the given folder under [Data], and is named by the subject's hash.
func RecordFile(folder, subject, extension string) string {
	name := fmt.Sprintf("%x%s", sha256.Sum256([]byte(subject)), extension)
	return filepath.Join(Data(), folder, name)
}
