// Package config holds Bridge's settings: their types, defaults and validation.
package config

// Config is every setting. A key is its section and its name, as in "llm.model".
type Config struct {
	// Home is the folder for the settings file, the database and the workspaces.
	Home string `koanf:"-"`
	// Timezone is an IANA name. Empty means this machine's zone.
	Timezone string   `koanf:"timezone"`
	Database Database `koanf:"database"`
	LLM      LLM      `koanf:"llm"`
	// Profiles are further models, by name. LLM is the profile "default".
	Profiles  map[string]LLM `koanf:"profiles"`
	Roles     Roles          `koanf:"roles"`
	Budget    Budget         `koanf:"budget"`
	Telegram  Telegram       `koanf:"telegram"`
	Discord   Discord        `koanf:"discord"`
	Email     Email          `koanf:"email"`
	Voice     Voice          `koanf:"voice"`
	Speech    Speech         `koanf:"speech"`
	Artifacts Artifacts      `koanf:"artifacts"`
	Privacy   Privacy        `koanf:"privacy"`
	Web       Web            `koanf:"web"`
	Shell     Shell          `koanf:"shell"`
	// MCP holds the MCP servers, by name.
	MCP     map[string]MCPServer `koanf:"mcp"`
	Modules Modules              `koanf:"modules"`
	HTTP    HTTP                 `koanf:"http"`
	Limits  Limits               `koanf:"limits"`
	Log     Log                  `koanf:"log"`
}

// Database names an outside PostgreSQL. Without one, Bridge runs its own.
type Database struct {
	URL string `koanf:"url"`
}

// LLM is a model profile. There is none while Model is empty.
type LLM struct {
	// Provider is "openai", for any compatible server, or "anthropic".
	Provider string `koanf:"provider"`
	// BaseURL is the provider's own address when empty.
	BaseURL string `koanf:"base_url"`
	APIKey  string `koanf:"api_key"`
	Model   string `koanf:"model"`
	// ContextTokens is asked of the server when zero.
	ContextTokens int `koanf:"context_tokens"`
	// Local says that what the model reads stays on the user's own machines, so that files and
	// images need no consent. Unless it is set, it is true for a loopback address.
	Local bool `koanf:"local"`
	// The prices are for a million tokens, in any one currency. CachedPrice is InputPrice when zero.
	InputPrice  float64 `koanf:"input_price"`
	CachedPrice float64 `koanf:"cached_price"`
	OutputPrice float64 `koanf:"output_price"`
}

// Roles assigns profiles to jobs. Assistant is "default" when empty, and the others are Assistant.
type Roles struct {
	Assistant string `koanf:"assistant"`
	// Vision looks at images.
	Vision string `koanf:"vision"`
	// Code answers in a dialog that has loaded the shell, and for assistants that name it.
	Code string `koanf:"code"`
	// Utility writes titles, summaries and triage.
	Utility string `koanf:"utility"`
}

// Budget stops model calls for the rest of the day once either figure is reached. Zero is none.
type Budget struct {
	DailyCost   float64 `koanf:"daily_cost"`
	DailyTokens int     `koanf:"daily_tokens"`
}

// Telegram is on when it has a token.
type Telegram struct {
	Token string `koanf:"token"`
	// APIURL is the Bot API's root, without /bot<token>.
	APIURL string `koanf:"api_url"`
	// Allow lists numeric user ids.
	Allow []string `koanf:"allow"`
}

// Discord is on when it has a token.
type Discord struct {
	Token string `koanf:"token"`
	// APIURL replaces the scheme and host of REST calls.
	APIURL string `koanf:"api_url"`
	// Allow lists numeric user ids.
	Allow []string `koanf:"allow"`
}

// Email is on when it has an address and either a password or an OAuth refresh token.
type Email struct {
	Address string `koanf:"address"`
	// Preset names a provider whose servers fill the settings that are left empty. It is
	// guessed from the address when empty.
	Preset string `koanf:"preset"`
	// Username is the address when empty.
	Username string `koanf:"username"`
	Password string `koanf:"password"`
	IMAPURL  string `koanf:"imap_url"`
	SMTPURL  string `koanf:"smtp_url"`
	// Allow lists addresses, in lower case.
	Allow []string `koanf:"allow"`
	// AuthservID names the receiver whose Authentication-Results header is believed.
	AuthservID string `koanf:"authserv_id"`

	OAuthClientID     string `koanf:"oauth_client_id"`
	OAuthClientSecret string `koanf:"oauth_client_secret"`
	OAuthRefreshToken string `koanf:"oauth_refresh_token"`
	// OAuthTokenURL is the preset's when empty.
	OAuthTokenURL string `koanf:"oauth_token_url"`
}

// Voice is speech recognition: local, unless BaseURL is set.
type Voice struct {
	// Model is a name or a folder. Empty means the default of the engine or the server.
	Model   string `koanf:"model"`
	BaseURL string `koanf:"base_url"`
	APIKey  string `koanf:"api_key"`
}

// Speech is an OpenAI-compatible server for spoken replies. There is none without BaseURL.
type Speech struct {
	BaseURL string `koanf:"base_url"`
	APIKey  string `koanf:"api_key"`
	Model   string `koanf:"model"`
	Voice   string `koanf:"voice"`
}

// Artifacts are a workspace's versioned documents.
type Artifacts struct {
	// Extract moves a long document or code block out of an answer, into an artifact.
	Extract bool `koanf:"extract"`
}

// Privacy is what is kept, and for how long.
type Privacy struct {
	// Attachments is what is kept of images and audio: "metadata", "thumbnail" or "full".
	Attachments string `koanf:"attachments"`
	// HistoryDays is how long an unused dialog is kept. Zero is for ever.
	HistoryDays int `koanf:"history_days"`
	// Mirror writes messages, timeline and actions as JSON Lines in the workspace.
	Mirror bool `koanf:"mirror"`
}

// Web is fetching and searching. There is no search without SearxngURL or BraveKey.
type Web struct {
	// Allow lists private hosts, addresses and networks that may be fetched all the same.
	Allow      []string `koanf:"allow"`
	SearxngURL string   `koanf:"searxng_url"`
	BraveKey   string   `koanf:"brave_key"`
	BraveURL   string   `koanf:"brave_url"`
}

// Shell runs commands in the workspace.
type Shell struct {
	Enabled bool `koanf:"enabled"`
	// Unconfined lets commands run where the system cannot confine them.
	Unconfined     bool `koanf:"unconfined"`
	TimeoutSeconds int  `koanf:"timeout_seconds"`
}

// MCPServer is started by Command, or reached at URL.
type MCPServer struct {
	// Command is the program and its arguments.
	Command []string `koanf:"command"`
	// Env lists NAME=VALUE for the program. The values are secrets.
	Env []string `koanf:"env"`
	URL string   `koanf:"url"`
	// Token is sent to URL as a bearer token.
	Token string `koanf:"token"`
	// Description is the server's line in the prompt.
	Description string `koanf:"description"`
	// ReadOnly lists the tools that run without a card; "*" is all of them.
	ReadOnly       []string `koanf:"read_only"`
	TimeoutSeconds int      `koanf:"timeout_seconds"`
}

// Modules are the vertical parts. Enabled is read once, at the start.
type Modules struct {
	Tasks     Tasks     `koanf:"tasks"`
	Reminders Reminders `koanf:"reminders"`
	Calendar  Calendar  `koanf:"calendar"`
	Mail      Mail      `koanf:"mail"`
}

// Tasks is on unless switched off.
type Tasks struct {
	Enabled  bool     `koanf:"enabled"`
	YouTrack YouTrack `koanf:"youtrack"`
	Bitrix24 Bitrix24 `koanf:"bitrix24"`
}

// YouTrack is a tracker, if it has a URL.
type YouTrack struct {
	URL   string `koanf:"url"`
	Token string `koanf:"token"`
	// Query picks the issues, in YouTrack's search language. Empty is the module's default.
	Query string `koanf:"query"`
}

// Bitrix24 is a tracker, if it has a URL. That URL is a secret.
type Bitrix24 struct {
	WebhookURL string `koanf:"webhook_url"`
}

// Reminders is on unless switched off.
type Reminders struct {
	Enabled bool `koanf:"enabled"`
}

// Calendar is on, unless switched, once it has a URL.
type Calendar struct {
	Enabled bool `koanf:"enabled"`
	// URL is the first source: a CalDAV server, or an ICS address or file. It may be a secret.
	URL      string `koanf:"url"`
	Username string `koanf:"username"`
	Password string `koanf:"password"`
}

// Mail is the owner's own mailbox. It is on, unless switched, once it has a login. Its settings
// mean what those of Email do.
type Mail struct {
	Enabled  bool   `koanf:"enabled"`
	Address  string `koanf:"address"`
	Preset   string `koanf:"preset"`
	Username string `koanf:"username"`
	Password string `koanf:"password"`
	IMAPURL  string `koanf:"imap_url"`
	SMTPURL  string `koanf:"smtp_url"`

	OAuthClientID     string `koanf:"oauth_client_id"`
	OAuthClientSecret string `koanf:"oauth_client_secret"`
	OAuthRefreshToken string `koanf:"oauth_refresh_token"`
	OAuthTokenURL     string `koanf:"oauth_token_url"`
}

// HTTP is the server for the API.
type HTTP struct {
	Listen string `koanf:"listen"`
	// Token is the owner's bearer token. Without one, the API lets nobody in.
	Token string `koanf:"token"`
}

// Limits bound what people and models can ask for.
type Limits struct {
	MessageKiB   int `koanf:"message_kib"`
	FileMiB      int `koanf:"file_mib"`
	UnpackedMiB  int `koanf:"unpacked_mib"`
	AudioMinutes int `koanf:"audio_minutes"`
	MIMEDepth    int `koanf:"mime_depth"`
	// Waiting is how many unanswered messages one person may have.
	Waiting int `koanf:"waiting"`
	// Steps is how many model calls one turn may take.
	Steps     int `koanf:"steps"`
	ResultKiB int `koanf:"result_kib"`
	// Turns is how many dialogs one instance advances at once.
	Turns int `koanf:"turns"`
}

// Log is what goes to standard error.
type Log struct {
	// Level is "debug", "info", "warn" or "error".
	Level string `koanf:"level"`
}
