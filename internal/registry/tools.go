package registry

import "context"

// tool is a program that downloads packages.
type tool struct {
	name string
	// programs are the names under which it may be installed, the preferred one first.
	programs []string
	// variables are how the names start, in upper case, of variables that may change its hosts in ways that
	// read does not follow.
	variables []string
	// read finds what its settings say, without running it.
	read func(*settings)
	// fetch has it download one small package. It runs none of the package's code, and switches off whatever
	// else would make the tool contact a host: update checks, audits and telemetry.
	fetch func(context.Context, *probe) error
}

func tools() []tool {
	return []tool{
		{
			name:      "go",
			programs:  []string{"go"},
			variables: []string{"GOPROXY=", "GOSUMDB="},
			read:      readGo,
			fetch:     fetchWithGo,
		},
		{
			name:      "pip",
			programs:  []string{"python3", "python"},
			variables: []string{"PIP_NO_INDEX=", "PIP_ISOLATED=", "PYENV_VERSION="},
			read:      readPip,
			fetch:     fetchWithPip,
		},
		{
			name:      "uv",
			programs:  []string{"uv"},
			variables: []string{"UV_OFFLINE=", "UV_TORCH_BACKEND="},
			read:      readUV,
			fetch:     fetchWithUV,
		},
		{name: "npm", programs: []string{"npm"}, read: readNpm, fetch: fetchWithNpm},
		{name: "pnpm", programs: []string{"pnpm"}, read: readPnpm, fetch: fetchWithPnpm},
		{name: "yarn", programs: []string{"yarn"}, read: readYarn, fetch: fetchWithYarn},
		{
			name:      "corepack",
			programs:  []string{"corepack"},
			variables: []string{"COREPACK_ENABLE_NETWORK="},
			read:      readCorepack,
			fetch:     fetchWithCorepack,
		},
		{
			name:      "cargo",
			programs:  []string{"cargo"},
			variables: []string{"CARGO_NET_OFFLINE=", "CARGO_REGISTRIES_CRATES_IO_"},
			read:      readCargo,
			fetch:     fetchWithCargo,
		},
		{
			name:      "maven",
			programs:  []string{"mvn"},
			variables: []string{"MAVEN_", "MVNW_REPOURL="},
			read:      readMaven,
			fetch:     fetchWithMaven,
		},
		{
			name:      "gradle",
			programs:  []string{"gradle"},
			variables: []string{"GRADLE_", "ORG_GRADLE_PROJECT_"},
			read:      readGradle,
			fetch:     fetchWithGradle,
		},
	}
}
