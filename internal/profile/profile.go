// Package profile reads and layers the YAML files that configure an agent. It is plain data:
// what a setting means is the business of the package that uses it.
//
// The types and their tags are the one description of the format, from which come the decoder's checks,
// `bamboo profile show` and the JSON Schema:
//
//	json      the key
//	enum      the values allowed
//	min, max  bounds of a number, or of a duration in seconds
//	merge     "add" for a list that a later layer extends rather than replaces
//	required  "true" for a key that each entry of a list must have
//
// The comment above a field is that key's description in the JSON Schema, so run `make generate` after changing one.
package profile

// Profile is the merged configuration of an agent.
type Profile struct {
	// A profile name or file to start from
	Extends string `json:"extends,omitempty"`
	// What this profile is for
	Description string `json:"description,omitempty"`

	// PROVIDER/ID
	Model string `json:"model,omitempty"`
	// Takes over when retries run out
	FallbackModel string `json:"fallback_model,omitempty"`
	// Replaces the system prompt
	SystemPrompt string `json:"system_prompt,omitempty"`
	// Follows the system prompt
	AppendSystemPrompt string `json:"append_system_prompt,omitempty"`
	// Reasoning level; by default the model's own
	Thinking string `json:"thinking,omitempty" enum:"none,low,medium,high"`
	// Sent only when set
	Temperature *float64 `json:"temperature,omitempty" max:"2"`
	// Output cap of one reply
	MaxTokens int `json:"max_tokens,omitempty" min:"1"`
	// Overrides what is known of the model
	ContextWindow int `json:"context_window,omitempty" min:"256"`
	// How long the provider keeps the prompt
	Cache string `json:"cache,omitempty" enum:"none,5m,1h"`
	// plan adds a read-only planning pass before react
	Strategy string `json:"strategy,omitempty" enum:"react,plan"`
	// How to read text that is neither UTF-8 nor UTF-16, such as gbk
	Encoding Encoding `json:"encoding,omitempty"`

	// Budgets for the run
	Limits Limits `json:"limits"`
	// Model servers, by name
	Providers map[string]Provider `json:"providers,omitempty"`
	// Facts about models, by PROVIDER/ID
	Models map[string]Model `json:"models,omitempty"`
	// Environment variables to mask in output and keep from commands
	Secrets []string `json:"secrets,omitempty" merge:"add"`

	// Which tools are offered, and their settings
	Tools Tools `json:"tools"`
	// What may happen unasked
	Permissions Permissions `json:"permissions"`
	// What commands can reach
	Sandbox Sandbox `json:"sandbox"`
	// What single commands may have that no other gets, by name
	Access map[string]Access `json:"access,omitempty"`
	// Patterns to redact or block around tools
	Guardrails []Guardrail `json:"guardrails,omitempty" merge:"add"`
	// Commands to run, by event
	Hooks map[string][]Hook `json:"hooks,omitempty" merge:"add"`
	// A command that must pass before the run is ok
	Verify string `json:"verify,omitempty"`
	// What a judge must find to be true before the run is ok
	Goal string `json:"goal,omitempty"`
	// Has a judge check the work against the request itself
	Judge bool `json:"judge,omitempty"`
	// The judge's PROVIDER/ID; by default the agent's own
	JudgeModel string `json:"judge_model,omitempty"`

	// Servers of further tools, by name
	MCPServers map[string]MCPServer `json:"mcp_servers,omitempty"`
	// Language servers that check edits: auto, none, or servers by name
	LSP LSP `json:"lsp,omitzero"`
	// What database_execute can query, by name
	Databases map[string]Database `json:"databases,omitempty"`
	// Switches on the knowledge tools
	Knowledge *Knowledge `json:"knowledge,omitempty"`
	// The cron tool
	Cron Cron `json:"cron"`

	// Profiles that the model can give tasks to, by name
	Agents map[string]Agent `json:"agents,omitempty"`
	// Agents or profiles that it can pass the conversation to
	Handoffs []string `json:"handoffs,omitempty"`

	// Sends OpenTelemetry traces to where the OTEL_* variables say
	Telemetry bool `json:"telemetry,omitempty"`
}

// Permissions are the rules of the policy.
type Permissions struct {
	// What may happen unasked when no rule says
	Mode string `json:"mode" enum:"read-only,ask,auto,full"`
	// Rules for calls that need no question
	Allow []Located `json:"allow,omitempty"`
	// Rules for calls that always ask
	Ask []Located `json:"ask,omitempty" merge:"add"`
	// Rules for calls that are refused
	Deny []Located `json:"deny,omitempty" merge:"add"`
	// Folders to treat as part of the workspace
	AddDirs []string `json:"add_dirs,omitempty"`
	// What a question becomes when nobody is there to answer; by default deny
	OnAsk string `json:"on_ask,omitempty" enum:"deny,pause"`
	// How long a paused run's question stays open; by default 24h
	ApprovalExpiry Duration `json:"approval_expiry,omitempty" min:"0.001"`
}

// Sandbox widens or narrows what commands can reach.
type Sandbox struct {
	// none runs commands unconfined, under the same rules
	Mode string `json:"mode" enum:"auto,none"`
	// Lets commands use the network and any Unix socket
	Network bool `json:"network"`
	// false keeps the servers that commands start from the machine's loopback
	Publish *bool `json:"publish,omitempty"`
	// More paths that commands may write
	Writable []string `json:"writable,omitempty"`
	// More paths that commands cannot read
	Hidden []string `json:"hidden,omitempty" merge:"add"`
	// Patterns of commands that run outside the sandbox, unasked
	Except []string `json:"except,omitempty"`
}

// Guardrail redacts or blocks text that goes into or comes out of tools.
type Guardrail struct {
	// Names or globs; by default all
	Tools []string `json:"tools,omitempty"`
	// By default output
	On string `json:"on,omitempty" enum:"input,output"`
	// A regular expression (RE2)
	Match Located `json:"match" required:"true"`
	// By default redact; block ends the run
	Action string `json:"action,omitempty" enum:"redact,block"`
}

// Hook is a command that runs at an event.
type Hook struct {
	// Tool names joined by |, or a regular expression
	Matcher string `json:"matcher,omitempty"`
	// Runs in the workspace, outside the sandbox
	Command Located `json:"command" required:"true"`
	// By default 1m
	Timeout Duration `json:"timeout,omitempty"`
	// What a crash of a pre or decide hook does; by default block
	OnError string `json:"on_error,omitempty" enum:"block,continue"`
	// Added to its environment, which otherwise has no secrets
	Env map[string]Expanded `json:"env,omitempty"`
}

// Limits bounds a run. A zero budget is no limit.
type Limits struct {
	// Model replies in one turn
	Iterations int `json:"iterations" min:"1"`
	// US dollars; 0 is no limit
	CostUSD float64 `json:"cost_usd,omitempty"`
	// Tokens sent and received, cached ones included; 0 is no limit
	TotalTokens int `json:"total_tokens,omitempty"`
	// Wall-clock time; 0 is no limit
	Timeout Duration `json:"timeout,omitempty"`
	// Calls of one reply that run at once
	ParallelTools int `json:"parallel_tools" min:"1" max:"256"`
	// Further attempts at a request that failed
	Retries int `json:"retries" max:"100"`
	// Longest wait that a server may ask for, as for a quota; by default 5m
	RetryWait *Duration `json:"retry_wait,omitempty"`
	// How often an answer that fails a check goes back
	Revisions int `json:"revisions" max:"100"`
	// Longest silence of a model; by default 5m, or 15m on this machine
	IdleTimeout Duration `json:"idle_timeout,omitempty"`
}

// Provider is a model server. An entry with the name of a built-in provider adjusts that one.
type Provider struct {
	// Wire protocol; by default chat
	Protocol string `json:"protocol,omitempty" enum:"anthropic,responses,chat"`
	// Which extensions of the chat protocol the server has
	Dialect string `json:"dialect,omitempty" enum:"openai,deepseek,kimi,gemini,openrouter,qwen,ollama,llamacpp,vllm"`
	// With /v1, except for the anthropic protocol
	BaseURL URL `json:"base_url,omitempty"`
	// The environment variable that holds the key
	APIKeyEnv string `json:"api_key_env,omitempty"`
	// A command that prints the key
	APIKeyCommand string `json:"api_key_command,omitempty"`
	// Sent with every request
	Headers map[string]Secret `json:"headers,omitempty"`
	// A PEM file of further certificate authorities
	CAFile string `json:"ca_file,omitempty"`
}

// Model overrides what bamboo knows of a model.
type Model struct {
	// The id of the known model that this one is, such as the model behind a deployment on Azure
	Like string `json:"like,omitempty"`
	// In tokens
	ContextWindow int `json:"context_window,omitempty" min:"256"`
	// The most tokens in one reply
	MaxOutput int `json:"max_output,omitempty" min:"1"`
	// false for a model that reads only text
	Images *bool `json:"images,omitempty"`
	// US dollars per million tokens
	Price *Price `json:"price,omitempty"`
}

// Price is in US dollars for a million tokens.
type Price struct {
	// Tokens sent
	Input float64 `json:"input"`
	// Tokens received
	Output float64 `json:"output"`
	// By default the input price
	CacheRead *float64 `json:"cache_read,omitempty"`
	// By default the input price
	CacheWrite *float64 `json:"cache_write,omitempty"`
}

// Tools selects and configures tools.
type Tools struct {
	// Names or globs of the tools to offer
	Allowed []string `json:"allowed"`
	// Names or globs of the tools to leave out
	Disallowed []string `json:"disallowed,omitempty"`
	// Which models are offered apply_patch; auto, the default, is GPT-5 and later
	Patch string `json:"patch,omitempty" enum:"auto,always,never"`
	// The most that a model gets of one result
	MaxOutputBytes int `json:"max_output_bytes" min:"200"`
	// The shell tool
	Shell Shell `json:"shell"`
	// The http_request tool
	HTTP HTTP `json:"http_request"`
}

// HTTP configures the http_request tool.
type HTTP struct {
	// For one request
	Timeout Duration `json:"timeout" min:"0.001"`
	// The most that is read of a response
	MaxResponseBytes int `json:"max_response_bytes" min:"1" max:"100000000"`
	// Addresses that the model calls by name, unasked
	Endpoints map[string]Endpoint `json:"endpoints,omitempty"`
}

// Endpoint is an address whose URL and headers the model never sees.
type Endpoint struct {
	// A path that the model gives is added to it
	URL SecretURL `json:"url" required:"true"`
	// The first is the default; by default GET alone
	Methods []string `json:"methods,omitempty" enum:"GET,HEAD,POST,PUT,PATCH,DELETE,OPTIONS"`
	// Sent with every request
	Headers map[string]Secret `json:"headers,omitempty"`
	// Fails the run if it cannot be reached, or answers with a server's error
	Required bool `json:"required,omitempty"`
}

// Shell configures the shell tool.
type Shell struct {
	// For a command that names none
	Timeout Duration `json:"timeout" min:"0.001"`
	// The most that a command may ask for
	MaxTimeout Duration `json:"max_timeout" min:"0.001"`
	// The most that a model gets of a command's output
	MaxOutputBytes int `json:"max_output_bytes" min:"200"`
	// The most memory that a command and its children may use, such as 2GB; 0 is no limit
	MaxMemory Size `json:"max_memory,omitempty"`
	// The most processes that a command may have at once; 0 is no limit
	MaxProcesses int `json:"max_processes,omitempty"`
	// If given, the only programs or patterns that may run
	AllowedCommands []string `json:"allowed_commands,omitempty"`
	// Added to the environment of commands
	Env map[string]Expanded `json:"env,omitempty"`
}
