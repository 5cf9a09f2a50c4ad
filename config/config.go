// Package config holds Bridge's settings: their types, defaults and validation.
package config

// Config is every setting. A key is its section and its name, as in "llm.model".
type Config struct {
	// Home is the folder for the settings file, the database and the workspaces.
	Home string `key:"-"`
	// SecretKey is BRIDGE_SECRET_KEY, the key of the encrypted store.
	SecretKey string `key:"-"`
	// Timezone is an IANA name. Empty means this machine's zone.
	Timezone string   `key:"timezone"`
	Database Database `key:"database"`
	LLM      LLM      `key:"llm"`
	// Profiles are further models, by name. LLM is the profile "default".
	Profiles  map[string]LLM `key:"profiles"`
	Roles     Roles          `key:"roles"`
	Budget    Budget         `key:"budget"`
	Telegram  Telegram       `key:"telegram"`
	Discord   Discord        `key:"discord"`
	Email     Email          `key:"email"`
	Voice     Voice          `key:"voice"`
	Speech    Speech         `key:"speech"`
	Artifacts Artifacts      `key:"artifacts"`
	Privacy   Privacy        `key:"privacy"`
	Web       Web            `key:"web"`
	Shell     Shell          `key:"shell"`
	// MCP holds the MCP servers, by name.
	MCP     map[string]MCPServer `key:"mcp"`
	Modules Modules              `key:"modules"`
	HTTP    HTTP                 `key:"http"`
	Limits  Limits               `key:"limits"`
	Work    Work                 `key:"work"`
	Log     Log                  `key:"log"`
}

// Database names an outside PostgreSQL. Without one, Bridge runs its own.
type Database struct {
	URL string `key:"url"`
}

// LLM is a model profile. There is none while Model is empty.
type LLM struct {
	// Provider is "openai", for any compatible server, or "anthropic".
	Provider string `key:"provider"`
	// BaseURL is the provider's own address when empty.
	BaseURL string `key:"base_url"`
	APIKey  string `key:"api_key"`
	Model   string `key:"model"`
	// ContextTokens is asked of the server when zero.
	ContextTokens int `key:"context_tokens"`
	// Local says that what the model reads stays on the user's own machines, so that files and
	// images need no consent. Unless it is set, it is true for a loopback address.
	Local bool `key:"local"`
	// The prices are for a million tokens, in any one currency. CachedPrice is InputPrice when zero.
	InputPrice  float64 `key:"input_price"`
	CachedPrice float64 `key:"cached_price"`
	OutputPrice float64 `key:"output_price"`
}

// Roles assigns profiles to jobs. Assistant is "default" when empty, and the others are Assistant.
type Roles struct {
	Assistant string `key:"assistant"`
	// Vision looks at images.
	Vision string `key:"vision"`
	// Code answers in a dialog that has loaded the shell, and for assistants that name it.
	Code string `key:"code"`
	// Utility writes titles, summaries and triage.
	Utility string `key:"utility"`
}

// Budget stops model calls for the rest of the day once either figure is reached. Zero is none.
type Budget struct {
	DailyCost   float64 `key:"daily_cost"`
	DailyTokens int     `key:"daily_tokens"`
}

// Telegram is on when it has a token.
type Telegram struct {
	Token string `key:"token"`
	// APIURL is the Bot API's root, without /bot<token>.
	APIURL string `key:"api_url"`
	// Allow lists numeric user ids.
	Allow []string `key:"allow"`
}

// Discord is on when it has a token.
type Discord struct {
	Token string `key:"token"`
	// APIURL replaces the scheme and host of REST calls.
	APIURL string `key:"api_url"`
	// Allow lists numeric user ids.
	Allow []string `key:"allow"`
}

// Email is on when it has an address and either a password or an OAuth refresh token.
type Email struct {
	Address string `key:"address"`
	// Preset names a provider whose servers fill the settings that are left empty. It is
	// guessed from the address when empty.
	Preset string `key:"preset"`
	// Username is the address when empty.
	Username string `key:"username"`
	Password string `key:"password"`
	IMAPURL  string `key:"imap_url"`
	SMTPURL  string `key:"smtp_url"`
	// Allow lists addresses, in lower case.
	Allow []string `key:"allow"`
	// AuthservID names the receiver whose Authentication-Results header is believed.
	AuthservID string `key:"authserv_id"`

	OAuthClientID     string `key:"oauth_client_id"`
	OAuthClientSecret string `key:"oauth_client_secret"`
	OAuthRefreshToken string `key:"oauth_refresh_token"`
	// OAuthTokenURL is the preset's when empty.
	OAuthTokenURL string `key:"oauth_token_url"`
}

// Voice is speech recognition: local, unless BaseURL is set.
type Voice struct {
	// Model is a name or a folder. Empty means the default of the engine or the server.
	Model   string `key:"model"`
	BaseURL string `key:"base_url"`
	APIKey  string `key:"api_key"`
}

// Speech is an OpenAI-compatible server for spoken replies. There is none without BaseURL.
type Speech struct {
	BaseURL string `key:"base_url"`
	APIKey  string `key:"api_key"`
	Model   string `key:"model"`
	Voice   string `key:"voice"`
}

// Artifacts are a workspace's versioned documents.
type Artifacts struct {
	// Extract moves a long document or code block out of an answer, into an artifact.
	Extract bool `key:"extract"`
}

// Privacy is what is kept, and for how long.
type Privacy struct {
	// Attachments is what is kept of images and audio: "metadata", "thumbnail" or "full".
	Attachments string `key:"attachments"`
	// HistoryDays is how long an unused dialog is kept. Zero is for ever.
	HistoryDays int `key:"history_days"`
	// Mirror writes messages, timeline and actions as JSON Lines in the workspace.
	Mirror bool `key:"mirror"`
}

// Web is fetching and searching. There is no search without SearxngURL or BraveKey.
type Web struct {
	// Allow lists private hosts, addresses and networks that may be fetched all the same.
	Allow      []string `key:"allow"`
	SearxngURL string   `key:"searxng_url"`
	BraveKey   string   `key:"brave_key"`
	BraveURL   string   `key:"brave_url"`
}

// Shell runs commands in the workspace.
type Shell struct {
	Enabled bool `key:"enabled"`
	// Unconfined lets commands run where the system cannot confine them.
	Unconfined     bool `key:"unconfined"`
	TimeoutSeconds int  `key:"timeout_seconds"`
}

// MCPServer is started by Command, or reached at URL.
type MCPServer struct {
	// Command is the program and its arguments.
	Command []string `key:"command"`
	// Env lists NAME=VALUE for the program. The values are secrets.
	Env []string `key:"env"`
	URL string   `key:"url"`
	// Token is sent to URL as a bearer token.
	Token string `key:"token"`
	// Description is the server's line in the prompt.
	Description string `key:"description"`
	// ReadOnly lists the tools that run without a card; "*" is all of them.
	ReadOnly       []string `key:"read_only"`
	TimeoutSeconds int      `key:"timeout_seconds"`
}

// Modules are the vertical parts. Enabled is read once, at the start.
type Modules struct {
	Tasks     Tasks     `key:"tasks"`
	Reminders Reminders `key:"reminders"`
	Calendar  Calendar  `key:"calendar"`
	Mail      Mail      `key:"mail"`
}

// Tasks is on unless switched off.
type Tasks struct {
	Enabled  bool     `key:"enabled"`
	YouTrack YouTrack `key:"youtrack"`
	Bitrix24 Bitrix24 `key:"bitrix24"`
}

// YouTrack is a tracker, if it has a URL.
type YouTrack struct {
	URL   string `key:"url"`
	Token string `key:"token"`
	// Query picks the issues, in YouTrack's search language. Empty is the module's default.
	Query string `key:"query"`
}

// Bitrix24 is a tracker, if it has a URL. That URL is a secret.
type Bitrix24 struct {
	WebhookURL string `key:"webhook_url"`
}

// Reminders is on unless switched off.
type Reminders struct {
	Enabled bool `key:"enabled"`
}

// Calendar is on, unless switched, once it has a URL.
type Calendar struct {
	Enabled bool `key:"enabled"`
	// URL is the first source: a CalDAV server, or an ICS address or file. It may be a secret.
	URL      string `key:"url"`
	Username string `key:"username"`
	Password string `key:"password"`
}

// Mail is the owner's own mailbox. It is on, unless switched, once it has a login. Its settings
// mean what those of Email do.
type Mail struct {
	Enabled  bool   `key:"enabled"`
	Address  string `key:"address"`
	Preset   string `key:"preset"`
	Username string `key:"username"`
	Password string `key:"password"`
	IMAPURL  string `key:"imap_url"`
	SMTPURL  string `key:"smtp_url"`

	OAuthClientID     string `key:"oauth_client_id"`
	OAuthClientSecret string `key:"oauth_client_secret"`
	OAuthRefreshToken string `key:"oauth_refresh_token"`
	OAuthTokenURL     string `key:"oauth_token_url"`
}

// HTTP is the server for the API and the console.
type HTTP struct {
	Listen string `key:"listen"`
	// PublicURL is where people reach the console, if that is not at Listen.
	PublicURL string `key:"public_url"`
	// Token is the owner's bearer token. Without one, the API lets nobody in.
	Token string `key:"token"`
}

// Limits bound what people and models can ask for.
type Limits struct {
	MessageKiB   int `key:"message_kib"`
	FileMiB      int `key:"file_mib"`
	UnpackedMiB  int `key:"unpacked_mib"`
	AudioMinutes int `key:"audio_minutes"`
	MIMEDepth    int `key:"mime_depth"`
	// Waiting is how many unanswered messages one person may have.
	Waiting int `key:"waiting"`
	// Steps is how many model calls one turn may take.
	Steps     int `key:"steps"`
	ResultKiB int `key:"result_kib"`
	// Turns is how many dialogs one instance advances at once.
	Turns int `key:"turns"`
}

// Work is what one of several instances does.
type Work struct {
	// Only lists "channels", "turns" or "voice". Empty is all work.
	Only []string `key:"only"`
}

// Log is what goes to standard error.
type Log struct {
	// Level is "debug", "info", "warn" or "error".
	Level string `key:"level"`
}
