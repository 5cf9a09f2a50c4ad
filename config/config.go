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
	Telegram Telegram `koanf:"telegram"`
	Discord  Discord  `koanf:"discord"`
	Email    Email    `koanf:"email"`
	Voice    Voice    `koanf:"voice"`
	Speech   Speech   `koanf:"speech"`
	HTTP     HTTP     `koanf:"http"`
	Limits   Limits   `koanf:"limits"`
	Log      Log      `koanf:"log"`
}

// Database names an outside PostgreSQL. Without one, Bridge runs its own.
type Database struct {
	URL string `koanf:"url"`
}

// LLM is the model that answers. There is none while Model is empty.
type LLM struct {
	// Provider is "openai", for any compatible server, or "anthropic".
	Provider string `koanf:"provider"`
	// BaseURL is the provider's own address when empty.
	BaseURL string `koanf:"base_url"`
	APIKey  string `koanf:"api_key"`
	Model   string `koanf:"model"`
	// ContextTokens is asked of the server when zero.
	ContextTokens int `koanf:"context_tokens"`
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

// HTTP is the server for health checks.
type HTTP struct {
	Listen string `koanf:"listen"`
}

// Limits bound what people and models can ask for.
type Limits struct {
	MessageKiB   int `koanf:"message_kib"`
	FileMiB      int `koanf:"file_mib"`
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
