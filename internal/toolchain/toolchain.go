// Package toolchain knows the habits of package tools: where they keep their caches and settings, and how they are
// told of other places and of a proxy. It starts no process.
package toolchain

import (
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"

	"github.com/bamboo/bamboo/internal/paths"
)

// maxSettingsSize is the most that is read of a settings file. A larger one is taken to hold credentials.
const maxSettingsSize = 1e6

// Bounds is what must be known of a sandbox to fit the tools into it. Its functions take paths free of links.
type Bounds struct {
	Workspaces []string
	// IsOpen reports whether a place is in a workspace or another folder that has been made writable.
	IsOpen func(path string) bool
	// MayChange reports whether commands could change a place: one that is open, or in the temp folder.
	MayChange func(path string) bool
	// MayOpen reports whether a folder may be made writable.
	MayOpen func(dir string) bool
}

// folders are the user's own folders, under which tools keep their files.
type folders struct {
	home string
	// cache, config and data follow the XDG variables, as some tools do on every system.
	cache  string
	config string
	data   string
	// nativeCache and nativeConfig are the same but on macOS, where they are in the Library folder.
	nativeCache  string
	nativeConfig string
}

func userFolders() folders {
	f := folders{
		home:   paths.Home(),
		cache:  paths.XDG("XDG_CACHE_HOME", ".cache"),
		config: paths.XDG("XDG_CONFIG_HOME", ".config"),
		data:   paths.XDG("XDG_DATA_HOME", ".local/share"),
	}
	f.nativeCache = f.cache
	f.nativeConfig = f.config
	if runtime.GOOS == "darwin" {
		f.nativeCache = f.home + "/Library/Caches"
		f.nativeConfig = f.home + "/Library/Application Support"
	}
	return f
}

// accountHome returns the home folder that the user database gives, or nothing if that has no such user.
var accountHome = sync.OnceValue(func() string {
	account, err := user.LookupId(strconv.Itoa(os.Getuid()))
	if err != nil || !filepath.IsAbs(account.HomeDir) {
		return ""
	}
	return filepath.Clean(account.HomeDir)
})
