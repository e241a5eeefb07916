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
	Extends            string              `json:"extends,omitempty" doc:"A profile name or file to start from"`
	Description        string              `json:"description,omitempty" doc:"What this profile is for"`
	Model              string              `json:"model,omitempty" doc:"PROVIDER/ID"`
	FallbackModel      string              `json:"fallback_model,omitempty" doc:"Takes over when retries run out"`
	SystemPrompt       string              `json:"system_prompt,omitempty" doc:"Replaces the system prompt"`
	AppendSystemPrompt string              `json:"append_system_prompt,omitempty" doc:"Follows the system prompt"`
	Thinking           string              `json:"thinking,omitempty" enum:"none,low,medium,high" doc:"Reasoning level; by default the model's own"`
	Temperature        *float64            `json:"temperature,omitempty" max:"2" doc:"Sent only when set"`
	MaxTokens          int                 `json:"max_tokens,omitempty" min:"1" doc:"Output cap of one reply"`
	ContextWindow      int                 `json:"context_window,omitempty" min:"256" doc:"Overrides what is known of the model"`
	Cache              string              `json:"cache,omitempty" enum:"none,5m,1h" doc:"How long the provider keeps the prompt"`
	Strategy           string              `json:"strategy,omitempty" enum:"react,plan" doc:"plan adds a read-only planning pass before react"`
	Limits             Limits              `json:"limits" doc:"Budgets for the run"`
	Providers          map[string]Provider `json:"providers,omitempty" doc:"Model servers, by name"`
	Models             map[string]Model    `json:"models,omitempty" doc:"Facts about models, by PROVIDER/ID"`
	Secrets            []string            `json:"secrets,omitempty" merge:"add" doc:"Environment variables to mask in output and keep from commands"`
	Tools              Tools               `json:"tools" doc:"Which tools are offered, and their settings"`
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
}

// Shell configures the shell tool.
type Shell struct {
	Timeout        Duration            `json:"timeout" min:"0.001" doc:"For a command that names none"`
	MaxTimeout     Duration            `json:"max_timeout" min:"0.001" doc:"The most that a command may ask for"`
	MaxOutputBytes int                 `json:"max_output_bytes" min:"200" doc:"The most that a model gets of a command's output"`
	Env            map[string]Expanded `json:"env,omitempty" doc:"Added to the environment of commands"`
}
