// Package profile reads and layers the YAML files that configure an agent. It is plain data:
// what a setting means is the business of the package that uses it.
//
// The struct tags are the one description of the format, from which come the decoder's checks,
// `bamboo profile show` and the JSON Schema:
//
//	json      the key
//	doc       what it is for
//	enum      the values allowed
//	min, max  bounds of a number, or of a duration in seconds
//	merge     "add" for a list that a later layer extends rather than replaces
//	required  "true" for a key that each entry of a list must have
package profile

// Profile is the merged configuration of an agent.
type Profile struct {
	Extends            string               `json:"extends,omitempty" doc:"A profile name or file to start from"`
	Description        string               `json:"description,omitempty" doc:"What this profile is for"`
	Model              string               `json:"model,omitempty" doc:"PROVIDER/ID"`
	FallbackModel      string               `json:"fallback_model,omitempty" doc:"Takes over when retries run out"`
	SystemPrompt       string               `json:"system_prompt,omitempty" doc:"Replaces the system prompt"`
	AppendSystemPrompt string               `json:"append_system_prompt,omitempty" doc:"Follows the system prompt"`
	Thinking           string               `json:"thinking,omitempty" enum:"none,low,medium,high" doc:"Reasoning level; by default the model's own"`
	Temperature        *float64             `json:"temperature,omitempty" max:"2" doc:"Sent only when set"`
	MaxTokens          int                  `json:"max_tokens,omitempty" min:"1" doc:"Output cap of one reply"`
	ContextWindow      int                  `json:"context_window,omitempty" min:"256" doc:"Overrides what is known of the model"`
	Cache              string               `json:"cache,omitempty" enum:"none,5m,1h" doc:"How long the provider keeps the prompt"`
	Strategy           string               `json:"strategy,omitempty" enum:"react,plan" doc:"plan adds a read-only planning pass before react"`
	Limits             Limits               `json:"limits" doc:"Budgets for the run"`
	Providers          map[string]Provider  `json:"providers,omitempty" doc:"Model servers, by name"`
	Models             map[string]Model     `json:"models,omitempty" doc:"Facts about models, by PROVIDER/ID"`
	Secrets            []string             `json:"secrets,omitempty" merge:"add" doc:"Environment variables to mask in output and keep from commands"`
	Tools              Tools                `json:"tools" doc:"Which tools are offered, and their settings"`
	Permissions        Permissions          `json:"permissions" doc:"What may happen unasked"`
	Sandbox            Sandbox              `json:"sandbox" doc:"What commands can reach"`
	Guardrails         []Guardrail          `json:"guardrails,omitempty" merge:"add" doc:"Patterns to redact or block around tools"`
	Hooks              map[string][]Hook    `json:"hooks,omitempty" merge:"add" doc:"Commands to run, by event"`
	Verify             string               `json:"verify,omitempty" doc:"A command that must pass before the run is ok"`
	MCPServers         map[string]MCPServer `json:"mcp_servers,omitempty" doc:"Servers of further tools, by name"`
	Databases          map[string]Database  `json:"databases,omitempty" doc:"What database_execute can query, by name"`
	Knowledge          *Knowledge           `json:"knowledge,omitempty" doc:"Switches on the knowledge tools"`
	Cron               Cron                 `json:"cron" doc:"The cron tool"`
	Agents             map[string]Agent     `json:"agents,omitempty" doc:"Profiles that the model can give tasks to, by name"`
	Handoffs           []string             `json:"handoffs,omitempty" doc:"Agents or profiles that it can pass the conversation to"`
}

// Permissions are the rules of the policy.
type Permissions struct {
	Mode    string    `json:"mode" enum:"read-only,ask,auto,full" doc:"What may happen unasked when no rule says"`
	Allow   []Located `json:"allow,omitempty" doc:"Rules for calls that need no question"`
	Ask     []Located `json:"ask,omitempty" merge:"add" doc:"Rules for calls that always ask"`
	Deny    []Located `json:"deny,omitempty" merge:"add" doc:"Rules for calls that are refused"`
	AddDirs []string  `json:"add_dirs,omitempty" doc:"Folders to treat as part of the workspace"`
}

// Sandbox widens or narrows what commands can reach.
type Sandbox struct {
	Mode     string   `json:"mode" enum:"auto,none" doc:"none runs commands unconfined, under the same rules"`
	Network  bool     `json:"network" doc:"Lets commands use the network and any Unix socket"`
	Writable []string `json:"writable,omitempty" doc:"More paths that commands may write"`
	Hidden   []string `json:"hidden,omitempty" merge:"add" doc:"More paths that commands cannot read"`
	Except   []string `json:"except,omitempty" doc:"Patterns of commands that run outside the sandbox, unasked"`
}

// Guardrail redacts or blocks text that goes into or comes out of tools.
type Guardrail struct {
	Tools  []string `json:"tools,omitempty" doc:"Names or globs; by default all"`
	On     string   `json:"on,omitempty" enum:"input,output" doc:"By default output"`
	Match  Located  `json:"match" required:"true" doc:"A regular expression (RE2)"`
	Action string   `json:"action,omitempty" enum:"redact,block" doc:"By default redact; block ends the run"`
}

// Hook is a command that runs at an event.
type Hook struct {
	Matcher string              `json:"matcher,omitempty" doc:"Tool names joined by |, or a regular expression"`
	Command Located             `json:"command" required:"true" doc:"Runs in the workspace, outside the sandbox"`
	Timeout Duration            `json:"timeout,omitempty" doc:"By default 1m"`
	OnError string              `json:"on_error,omitempty" enum:"block,continue" doc:"What a crash of a pre or decide hook does; by default block"`
	Env     map[string]Expanded `json:"env,omitempty" doc:"Added to its environment, which otherwise has no secrets"`
}

// Limits bounds a run. A zero budget is no limit.
type Limits struct {
	Iterations    int      `json:"iterations" min:"1" doc:"Model replies in one turn"`
	CostUSD       float64  `json:"cost_usd,omitempty" doc:"US dollars; 0 is no limit"`
	TotalTokens   int      `json:"total_tokens,omitempty" doc:"Tokens sent and received, cached ones included; 0 is no limit"`
	Timeout       Duration `json:"timeout,omitempty" doc:"Wall-clock time; 0 is no limit"`
	ParallelTools int      `json:"parallel_tools" min:"1" max:"256" doc:"Calls of one reply that run at once"`
	Retries       int      `json:"retries" max:"100" doc:"Further attempts at a request that failed"`
	Revisions     int      `json:"revisions" max:"100" doc:"How often an answer that fails a check goes back"`
	IdleTimeout   Duration `json:"idle_timeout,omitempty" doc:"Longest silence of a model; by default 5m, or 15m on this machine"`
}

// Provider is a model server. An entry with the name of a built-in provider adjusts that one.
type Provider struct {
	Protocol      string            `json:"protocol,omitempty" enum:"anthropic,responses,chat" doc:"Wire protocol; by default chat"`
	Dialect       string            `json:"dialect,omitempty" enum:"openai,deepseek,kimi,gemini,openrouter,qwen,ollama,llamacpp,vllm" doc:"Which extensions of the chat protocol the server has"`
	BaseURL       URL               `json:"base_url,omitempty" doc:"With /v1, except for the anthropic protocol"`
	APIKeyEnv     string            `json:"api_key_env,omitempty" doc:"The environment variable that holds the key"`
	APIKeyCommand string            `json:"api_key_command,omitempty" doc:"A command that prints the key"`
	Headers       map[string]Secret `json:"headers,omitempty" doc:"Sent with every request"`
	CAFile        string            `json:"ca_file,omitempty" doc:"A PEM file of further certificate authorities"`
}

// Model overrides what bamboo knows of a model.
type Model struct {
	ContextWindow int    `json:"context_window,omitempty" min:"256" doc:"In tokens"`
	MaxOutput     int    `json:"max_output,omitempty" min:"1" doc:"The most tokens in one reply"`
	Images        *bool  `json:"images,omitempty" doc:"false for a model that reads only text"`
	Price         *Price `json:"price,omitempty" doc:"US dollars per million tokens"`
}

// Price is in US dollars for a million tokens.
type Price struct {
	Input      float64  `json:"input" doc:"Tokens sent"`
	Output     float64  `json:"output" doc:"Tokens received"`
	CacheRead  *float64 `json:"cache_read,omitempty" doc:"By default the input price"`
	CacheWrite *float64 `json:"cache_write,omitempty" doc:"By default the input price"`
}

// Tools selects and configures tools.
type Tools struct {
	Allowed        []string `json:"allowed" doc:"Names or globs of the tools to offer"`
	Disallowed     []string `json:"disallowed,omitempty" doc:"Names or globs of the tools to leave out"`
	MaxOutputBytes int      `json:"max_output_bytes" min:"200" doc:"The most that a model gets of one result"`
	Shell          Shell    `json:"shell" doc:"The shell tool"`
	HTTP           HTTP     `json:"http_request" doc:"The http_request tool"`
}

// HTTP configures the http_request tool.
type HTTP struct {
	Timeout          Duration            `json:"timeout" min:"0.001" doc:"For one request"`
	MaxResponseBytes int                 `json:"max_response_bytes" min:"1" max:"100000000" doc:"The most that is read of a response"`
	Endpoints        map[string]Endpoint `json:"endpoints,omitempty" doc:"Addresses that the model calls by name, unasked"`
}

// Endpoint is an address whose URL and headers the model never sees.
type Endpoint struct {
	URL     SecretURL         `json:"url" required:"true" doc:"A path that the model gives is added to it"`
	Methods []string          `json:"methods,omitempty" enum:"GET,HEAD,POST,PUT,PATCH,DELETE,OPTIONS" doc:"The first is the default; by default GET alone"`
	Headers map[string]Secret `json:"headers,omitempty" doc:"Sent with every request"`
}

// Shell configures the shell tool.
type Shell struct {
	Timeout         Duration            `json:"timeout" min:"0.001" doc:"For a command that names none"`
	MaxTimeout      Duration            `json:"max_timeout" min:"0.001" doc:"The most that a command may ask for"`
	MaxOutputBytes  int                 `json:"max_output_bytes" min:"200" doc:"The most that a model gets of a command's output"`
	AllowedCommands []string            `json:"allowed_commands,omitempty" doc:"If given, the only programs or patterns that may run"`
	Env             map[string]Expanded `json:"env,omitempty" doc:"Added to the environment of commands"`
}
