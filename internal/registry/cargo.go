package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/bamboo/bamboo/internal/paths"
)

// cargoFile is the part of Cargo's settings that names places.
type cargoFile struct {
	Sources map[string]struct {
		Registry    string `toml:"registry"`
		ReplaceWith string `toml:"replace-with"`
	} `toml:"source"`
	Registries map[string]struct {
		Index string `toml:"index"`
	} `toml:"registries"`
}

func cargoHome(s *settings) string {
	return s.place("CARGO_HOME", ".cargo")
}

// cargoSettings returns the text of the user's settings. The older name wins, as it does in Cargo.
func cargoSettings(s *settings) string {
	return cmp.Or(s.file(cargoHome(s)+"/config"), s.file(cargoHome(s)+"/config.toml"))
}

func readCargoFile(s *settings) cargoFile {
	var file cargoFile
	_ = toml.Unmarshal([]byte(cargoSettings(s)), &file) // Cargo itself says what is wrong with it.
	return file
}

// readCargo notes the alternative registries, and the source that replaces each other one. A source that
// replaces nothing is not used, and mirrors' instructions often list several to choose from.
func readCargo(s *settings) {
	file := readCargoFile(s)
	for _, source := range file.Sources {
		replacement := file.Sources[source.ReplaceWith]
		if replacement.ReplaceWith == "" {
			s.add(strings.TrimPrefix(replacement.Registry, "sparse+"))
		}
	}
	for _, index := range cargoRegistries(s, file) {
		s.add(strings.TrimPrefix(index, "sparse+"))
	}
}

// cargoRegistries returns the index of each alternative registry, by its name.
func cargoRegistries(s *settings, file cargoFile) map[string]string {
	indexes := map[string]string{}
	for key, index := range variablesAsKeys(s, "cargo_registries_") {
		if name, found := strings.CutSuffix(key, "_index"); found {
			indexes[name] = index
		}
	}
	for name, registry := range file.Registries {
		_, hasVariable := indexes[strings.ToLower(strings.ReplaceAll(name, "-", "_"))]
		if registry.Index != "" && !hasVariable {
			indexes[name] = registry.Index
		}
	}
	return indexes
}

// fetchWithCargo fetches a crate from the default registry, and asks each alternative one for it too.
func fetchWithCargo(ctx context.Context, p *probe) error {
	// Cargo's home holds both its caches and its settings.
	if err := os.Mkdir(p.in("home"), 0o700); err != nil {
		return err
	}
	for _, name := range []string{"config", "config.toml", "credentials", "credentials.toml"} {
		if err := p.link(filepath.Join(cargoHome(p.settings), name), "home/"+name); err != nil {
			return err
		}
	}
	p.set("CARGO_HOME="+p.in("home"), "CARGO_TARGET_DIR="+p.in("target"), "CARGO_NET_RETRY=0",
		"RUSTC_WRAPPER=", "RUSTC_WORKSPACE_WRAPPER=")

	alternatives := slices.Sorted(maps.Keys(cargoRegistries(p.settings, readCargoFile(p.settings))))
	return tryEach(ctx, append([]string{""}, alternatives...), func(registry string) error {
		dependency := `itoa = { version = "1" }`
		if registry != "" {
			dependency = fmt.Sprintf(`itoa = { version = "1", registry = %q }`, registry)
		}
		manifest := "[package]\nname = 'probe'\nversion = '0.0.0'\n[workspace]\n[dependencies]\n" + dependency + "\n"
		if err := p.write(map[string]string{"Cargo.toml": manifest, "src/lib.rs": ""}); err != nil {
			return err
		}
		_, err := p.run(ctx, p.path, "fetch", "--manifest-path", p.in("Cargo.toml"))
		noteCargoDownloadHosts(p)
		return err
	})
}

// noteCargoDownloadHosts reads where each index says that its crates are, which one that lacks the crate has
// had no reason to show.
func noteCargoDownloadHosts(p *probe) {
	files, _ := filepath.Glob(paths.EscapeGlob(p.in("home")) + "/registry/index/*/config.json")
	for _, path := range files {
		var index struct {
			Downloads string `json:"dl"`
		}
		if data, err := paths.ReadFile(path, maxSettingsBytes); err == nil && json.Unmarshal(data, &index) == nil {
			p.noteURLs(index.Downloads)
		}
	}
}
