// Package configs holds the built-in profiles and the JSON Schema of a profile.
package configs

import "embed"

// Profiles holds NAME.yaml for each built-in profile.
//
//go:embed *.yaml
var Profiles embed.FS

// Schema describes a profile to editors. `make generate` derives it from the profile's Go type.
//
//go:embed profile.schema.json
var Schema []byte
