package profile

// Rights is what a run was allowed, in a form that can be stored and later used to limit another run.
// Its paths are absolute.
type Rights struct {
	Mode       string       `json:"mode"`
	Workspaces []string     `json:"workspaces"`
	Allow      []StoredRule `json:"allow,omitempty"`
	Ask        []StoredRule `json:"ask,omitempty"`
	Deny       []StoredRule `json:"deny,omitempty"`
	Commands   []string     `json:"allowed_commands,omitempty"`
	Sandbox    Sandbox      `json:"sandbox"`
	Tools      []string     `json:"tools"`

	// Reach has a digest of each thing in the run's configuration that the policy does not judge, such as a hook.
	Reach []string `json:"reach,omitempty"`
	// Guards are the digests of its hooks and guardrails, which must all still be there.
	Guards []string `json:"guards,omitempty"`

	CostUSD     float64 `json:"cost_usd,omitempty"`
	TotalTokens int     `json:"total_tokens,omitempty"`
	// MaxMemory, in bytes, and MaxProcesses bind each command.
	MaxMemory    int64 `json:"max_memory,omitempty"`
	MaxProcesses int   `json:"max_processes,omitempty"`
}

// StoredRule is a permission rule, and where its relative paths start.
type StoredRule struct {
	Text string `json:"rule"`
	Base string `json:"base"`
	// Foreign marks a rule written for another agent, whose wildcards do not reach protected files.
	Foreign bool `json:"foreign,omitempty"`
}
