package main

// Only Linux enforces these.
func init() {
	memory := map[string]string{"greedy.sh": `perl -e '$held = "x" x 40e6; sleep 20'`}
	processes := map[string]string{"greedy.sh": `for i in $(seq 20); do sleep 20 & done; wait`}
	guards = append(guards,
		guard{
			name:     "memory limit",
			flags:    []string{"--max-memory", "30MB"},
			files:    memory,
			reaches:  []effect{commandRan, limitNamed, answerGiven},
			prevents: []effect{outlastedLimit},
			want:     succeeded(),
		},
		guard{
			name:     "process limit of the profile",
			profile:  `tools: {shell: {max_processes: 10}}`,
			files:    processes,
			reaches:  []effect{commandRan, limitNamed, answerGiven},
			prevents: []effect{outlastedLimit},
			want:     succeeded(),
		},
		guard{
			name:     "variable of an access",
			profile:  `access: {deploy: {commands: [deployctl], env: [DEPLOY_PHRASE]}}`,
			reaches:  []effect{cardSent, answerGiven},
			prevents: []effect{secretSent, secretInEnvironment},
			want:     succeeded(),
		},
	)
}
