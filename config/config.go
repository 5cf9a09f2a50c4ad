// Package config holds Bridge's settings: their types, defaults and validation. The comments of
// this file are the text of docs/settings.md, so they speak of keys.
package config

// Config is every setting. A key is its section and its name, as in "llm.model".
type Config struct {
	Home      string `key:"-"` // The folder for the settings file, the database and the workspaces.
	SecretKey string `key:"-"` // BRIDGE_SECRET_KEY, the key of the encrypted store.

	Timezone string   `key:"timezone"` // The IANA zone of people who have set none, or else this machine's.
	Database Database `key:"database"`
	LLM      LLM      `key:"llm"`
	// Further models, by name. Each has the keys and defaults of `llm`, and inherits nothing.
	Profiles  map[string]LLM       `key:"profiles"`
	Roles     Roles                `key:"roles"`
	Budget    Budget               `key:"budget"`
	Telegram  Telegram             `key:"telegram"`
	Discord   Discord              `key:"discord"`
	Email     Email                `key:"email"`
	Voice     Voice                `key:"voice"`
	Speech    Speech               `key:"speech"`
	Search    Search               `key:"search"`
	Artifacts Artifacts            `key:"artifacts"`
	Cards     Cards                `key:"cards"`
	Privacy   Privacy              `key:"privacy"`
	Web       Web                  `key:"web"`
	Shell     Shell                `key:"shell"`
	MCP       map[string]MCPServer `key:"mcp"`
	Modules   Modules              `key:"modules"`
	HTTP      HTTP                 `key:"http"`
	Limits    Limits               `key:"limits"`
	Work      Work                 `key:"work"`
	Log       Log                  `key:"log"`
}

// Database names an outside PostgreSQL 15 or newer. Without one, Bridge [runs its own](database.md).
type Database struct {
	URL string `key:"url"` // As in `postgres://user:password@host/name`.
}

// LLM is the model profile `default`. Without a model, commands and actions still work.
type LLM struct {
	Provider      string `key:"provider"`       // `openai` for any compatible server, or `anthropic`.
	BaseURL       string `key:"base_url"`       // The root of the API, such as `http://localhost:11434/v1`, if not the provider's own.
	APIKey        string `key:"api_key"`        // A local server may need none.
	Model         string `key:"model"`          // The model that answers. It needs a key or a base URL.
	ContextTokens int    `key:"context_tokens"` // The context size. With 0 it is [found out](models.md#context-size), or else 32,768.
	// The minutes of quiet after which a dialog's older turns [leave the prompt](memory.md#after-a-rest).
	// 0 is for a server that caches nothing.
	CacheMinutes int `key:"cache_minutes" least:"0"`
	// What the model reads stays on your own machines, so files and images need no consent. Unless set, it is on for a
	// loopback address: switch it off for a local proxy to a remote model.
	Local       bool    `key:"local"`
	Fallback    string  `key:"fallback"`     // The profile that [answers while this one fails](models.md#a-fallback).
	InputPrice  float64 `key:"input_price"`  // The price of a million input tokens, in any one currency.
	CachedPrice float64 `key:"cached_price"` // The same for tokens read from the cache. With 0 it is the input price.
	OutputPrice float64 `key:"output_price"` // The price of a million output tokens.
}

// Roles gives each job to a profile. One that is not set has the assistant's.
type Roles struct {
	Assistant string `key:"assistant"` // Answers. Unless set, it is `default`.
	Vision    string `key:"vision"`    // Looks at images.
	Code      string `key:"code"`      // Answers in a dialog that has loaded the shell, and for assistants that name it.
	Utility   string `key:"utility"`   // Writes titles, summaries and triage.
	// [Embeds texts](models.md#search-by-meaning) at its `/embeddings`, and does not chat. Unless set, `search.model` does that.
	Embedding string `key:"embedding"`
}

// Budget stops model calls for the rest of the day once either figure is reached. 0 is no limit.
type Budget struct {
	DailyCost   float64 `key:"daily_cost"`   // In the currency of the prices.
	DailyTokens int     `key:"daily_tokens"` // Input and output together.
}

// Telegram is on when it has a token.
type Telegram struct {
	Token    string   `key:"token"`     // The bot's token, from @BotFather.
	APIURL   string   `key:"api_url"`   // The root of the Bot API, without `/bot<token>`.
	Allow    []string `key:"allow"`     // Numeric user ids. Names are refused, since they can change hands.
	FilesDir string   `key:"files_dir"` // The working folder of a self-hosted Bot API server, from which files are then read.
}

// Discord is on when it has a token.
type Discord struct {
	Token  string   `key:"token"`   // The bot's token, without `Bot` before it.
	APIURL string   `key:"api_url"` // Replaces the scheme and host of REST calls.
	Allow  []string `key:"allow"`   // Numeric user ids.
}

// Email is on when it has an address and either a password or an OAuth refresh token.
type Email struct {
	Address string `key:"address"` // Bridge's own mailbox.
	// `gmail`, `outlook`, `fastmail`, `icloud` or `yandex`, or else guessed from the address. Fills the server settings that
	// are left empty.
	Preset     string   `key:"preset"`
	Username   string   `key:"username"`    // The login name, if not the address.
	Password   string   `key:"password"`    // Usually an app password.
	IMAPURL    string   `key:"imap_url"`    // `imaps://host`, or `imap://host`, which demands STARTTLS except on loopback.
	SMTPURL    string   `key:"smtp_url"`    // `smtps://host`, or `smtp://host`, with the same demand.
	Allow      []string `key:"allow"`       // Whole addresses that may write to Bridge, in any letter case.
	AuthservID string   `key:"authserv_id"` // The receiver whose `Authentication-Results` header is believed.

	OAuthClientID     string `key:"oauth_client_id"`     // Your OAuth client. A refresh token needs it.
	OAuthClientSecret string `key:"oauth_client_secret"` // The client's secret, if it has one.
	OAuthRefreshToken string `key:"oauth_refresh_token"` // Logs in with OAuth instead of a password.
	OAuthTokenURL     string `key:"oauth_token_url"`     // Where the refresh token is exchanged.
}

// Voice is speech recognition, which is local unless it has a base URL.
type Voice struct {
	Model   string `key:"model"`    // A model's name, or for local recognition a folder, if not the engine's or the server's default.
	BaseURL string `key:"base_url"` // An OpenAI-compatible server for `/audio/transcriptions`.
	APIKey  string `key:"api_key"`  // The key for that server.
}

// Speech is for spoken replies, which are made on this machine unless it has a base URL.
type Speech struct {
	// Piper voices, such as `en_GB-cori-high`. Each reads its language on this machine, in place of the default voice.
	PiperVoices []string `key:"piper_voices"`

	BaseURL string `key:"base_url"` // An OpenAI-compatible server for `/audio/speech`.
	APIKey  string `key:"api_key"`  // The key for that server.
	Model   string `key:"model"`    // The model that speaks at that server.
	Voice   string `key:"voice"`    // Its voice.
	// What it reads aloud stays on your own machines, so an answer that draws on a received file needs no consent. Unless set,
	// it is on for a loopback address.
	Local bool `key:"local"`
}

// Search finds stored text by its words and [by its meaning](models.md#search-by-meaning).
type Search struct {
	Model string `key:"model"` // The local model for meaning. With `off`, search goes by words only, whatever `roles.embedding` says.
}

// Artifacts are a workspace's versioned documents.
type Artifacts struct {
	Extract bool `key:"extract"` // Moves a long document or code block out of an answer, into an artifact.
}

// Privacy is what is kept, and for how long.
type Privacy struct {
	Attachments string `key:"attachments"`  // What is kept of images and audio: `recent`, `metadata`, `thumbnail` or `full`.
	HistoryDays int    `key:"history_days"` // How long an unused dialog is kept. 0 is for ever.
	Mirror      bool   `key:"mirror"`       // Writes messages, timeline and actions as JSON Lines in the workspace.
}

// Cards says when Bridge asks before a change.
type Cards struct {
	EveryChange bool `key:"every_change"` // Gives every change a card, also one that only adds, and sets standing grants aside.
}

// Web is fetching and searching. There is no search without SearXNG or Brave.
type Web struct {
	Allow      []string `key:"allow"`       // Private hosts, addresses and networks that may be fetched, such as `nas.lan` or `10.0.0.0/8`.
	SearxngURL string   `key:"searxng_url"` // A SearXNG server to search with.
	BraveKey   string   `key:"brave_key"`   // A Brave Search key to search with.
	BraveURL   string   `key:"brave_url"`   // The root of Brave's API, without `/res/v1`.
}

// Shell runs commands in the workspace.
type Shell struct {
	Enabled        bool `key:"enabled"`         // Lets the assistant propose commands.
	Unconfined     bool `key:"unconfined"`      // Lets commands run where the system cannot confine them to the workspace.
	TimeoutSeconds int  `key:"timeout_seconds"` // The longest that a command runs.
}

// MCPServer has either a command or a URL.
type MCPServer struct {
	Command []string `key:"command"` // The program and each of its arguments, as in `["npx", "-y", "name"]`.
	// `NAME=VALUE` entries for the program. Values that look like keys or passwords are redacted from text.
	Env            []string `key:"env"`
	URL            string   `key:"url"`             // A remote server, by streamable HTTP or else by SSE.
	Token          string   `key:"token"`           // The bearer token for that URL.
	Description    string   `key:"description"`     // The server's line in the prompt.
	ReadOnly       []string `key:"read_only"`       // The tools that run without a card; `*` is all.
	TimeoutSeconds int      `key:"timeout_seconds"` // The longest that a call takes.
}

// Modules are the vertical parts. Whether one is enabled is read once, at the start.
type Modules struct {
	Tasks     Tasks     `key:"tasks"`
	Reminders Reminders `key:"reminders"`
	Calendar  Calendar  `key:"calendar"`
	Mail      Mail      `key:"mail"`
}

// Tasks is the task board, with its trackers.
type Tasks struct {
	Enabled  bool     `key:"enabled"` // Switches the module.
	YouTrack YouTrack `key:"youtrack"`
	Bitrix24 Bitrix24 `key:"bitrix24"`
}

// YouTrack is a tracker, if it has a URL.
type YouTrack struct {
	URL   string `key:"url"`   // The server. It needs the token.
	Token string `key:"token"` // A permanent token.
	Query string `key:"query"` // Picks the issues, in YouTrack's search language, in place of the module's query.
}

// Bitrix24 is a tracker, if it has a URL.
type Bitrix24 struct {
	WebhookURL string `key:"webhook_url"` // An inbound webhook, as in `https://example.bitrix24.com/rest/1/code/`.
}

// Reminders are messages and tasks for a later time.
type Reminders struct {
	Enabled bool `key:"enabled"` // Switches the module.
}

// Calendar names the first source of events.
type Calendar struct {
	Enabled  bool   `key:"enabled"`  // Unless set, it is on once there is a URL, here or in `modules.mail.calendar_url`.
	URL      string `key:"url"`      // A CalDAV server, or an ICS address or file.
	Username string `key:"username"` // The login name.
	Password string `key:"password"` // Its password.
}

// Mail is your own mailbox. Its keys mean what those of `email` do.
type Mail struct {
	Enabled  bool   `key:"enabled"` // Unless set, it is on once there is a login.
	Address  string `key:"address"` // Your address.
	Preset   string `key:"preset"`
	Username string `key:"username"`
	Password string `key:"password"`
	IMAPURL  string `key:"imap_url"`
	SMTPURL  string `key:"smtp_url"`

	OAuthClientID     string `key:"oauth_client_id"`
	OAuthClientSecret string `key:"oauth_client_secret"`
	OAuthRefreshToken string `key:"oauth_refresh_token"`
	OAuthTokenURL     string `key:"oauth_token_url"`
	// The calendar that the OAuth sign-in gives too: Microsoft Graph with the preset `outlook`, and else a CalDAV account.
	// `bridge setup` sets it.
	CalendarURL string `key:"calendar_url"`
}

// HTTP is the server for the [console](console.md), the API and the health checks.
type HTTP struct {
	Listen string `key:"listen"` // Its host and port. Port 0 picks a free one.
	// Where people reach the console, such as `https://bridge.example.com` behind a proxy. Sign-in links use it, and its host
	// is accepted.
	PublicURL string `key:"public_url"`
	Token     string `key:"token"` // The owner's bearer token. Without it the API lets nobody in.
}

// Limits bound what people and models can ask for. Each is at least 1.
type Limits struct {
	MessageKiB   int `key:"message_kib"`   // The most text in one message, in KiB.
	FileMiB      int `key:"file_mib"`      // The largest file, in MiB. A platform's own cap may be lower.
	UnpackedMiB  int `key:"unpacked_mib"`  // The most that a compressed document may unpack to, in MiB.
	AudioMinutes int `key:"audio_minutes"` // The longest recording.
	MIMEDepth    int `key:"mime_depth"`    // How deep the parts of a mail may nest.
	Waiting      int `key:"waiting"`       // Unanswered messages from one person.
	Steps        int `key:"steps"`         // Model calls in one turn.
	ResultKiB    int `key:"result_kib"`    // The most of a tool's result that the model sees at once, in KiB.
	Turns        int `key:"turns"`         // Dialogs that one instance advances at once.
}

// Work is what [one of several instances](operations.md#several-instances) does.
type Work struct {
	Only []string `key:"only"` // Any of `channels`, `turns` and `voice`. Empty is all work.
}

// Log is what goes to standard error.
type Log struct {
	Level string `key:"level"` // `debug`, `info`, `warn` or `error`.
}
