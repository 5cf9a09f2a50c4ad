// Package telegram is the adapter for Telegram's Bot API.
package telegram

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"bridge/channels"
	"bridge/channels/markup"
	"bridge/config"
	"bridge/internal/text"
)

// Bot is one Telegram bot.
type Bot struct {
	id     botID
	root   string // of the API
	token  string
	client client
	api    *bot.Bot
	// filesDir is the working folder of a self-hosted server.
	filesDir string
}

var _ interface {
	channels.Channel
	channels.Editor
	channels.Typist
	channels.Drafter
	channels.Acknowledger
	channels.Menu
} = (*Bot)(nil)

const (
	channelName = "telegram"
	publicRoot  = "https://api.telegram.org"
)

var tokenForm = regexp.MustCompile(`^([0-9]{1,18}):([\w-]+)$`)

// New checks the form of the settings. It makes no call.
func New(settings config.Telegram) (*Bot, error) {
	token := strings.TrimSpace(settings.Token)
	parts := tokenForm.FindStringSubmatch(token)
	if parts == nil {
		return nil, text.Errorf("telegram.token is not a bot token: copy the whole token from @BotFather, with the digits and the colon")
	}
	root := strings.TrimRight(cmp.Or(strings.TrimSpace(settings.APIURL), publicRoot), "/")
	if u, err := url.Parse(root); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, text.Errorf("telegram.api_url is not a web address: give the Bot API's root, such as https://api.telegram.org")
	}
	b := &Bot{id: botID(parts[1]), root: root, token: token, client: newClient(parts[2])}
	if root != publicRoot {
		b.filesDir = settings.FilesDir
	}
	var err error
	b.api, err = bot.New(token, bot.WithSkipGetMe(), bot.WithServerURL(root), bot.WithHTTPClient(callTimeout, b.client))
	return b, b.client.classify(err)
}

// Name implements [channels.Channel].
func (*Bot) Name() string { return channelName }

// Render gives Telegram's HTML. Telegram drops the formatting after about 100 styled spans.
func (*Bot) Render(markdown string) []channels.Text {
	return markup.Split(markdown, markup.ChatHTML, markup.Limits{Text: 4096, RichBytes: 32768, Spans: 100})
}

// Limits gives the caps on files, and the rates that Telegram advises.
func (b *Bot) Limits() channels.Limits {
	download := int64(20 << 20)
	if b.filesDir != "" {
		download = 0 // a self-hosted server has no cap, or refuses the file itself
	}
	return channels.Limits{
		Download: download,
		Upload:   50_000_000,
		Overall:  channels.Rate{Every: time.Second / 30, Burst: 5},
		Private:  channels.Rate{Every: time.Second, Burst: 5},
		Group:    channels.Rate{Every: time.Minute / 20, Burst: 5},
	}
}

// privacyAdvice is for a bot that cannot read all group messages.
var privacyAdvice = text.Key("In a group, Telegram's privacy mode keeps mentions from this bot, " +
	"which gets only replies to it and commands with its name. To change that, make it an admin of the group. " +
	"Or send /setprivacy to @BotFather, choose Disable, and add the bot to the group again.")

// Account asks Telegram about the bot. A token that Telegram does not accept gives a [*channels.Refused].
func (b *Bot) Account(ctx context.Context) (models.User, error) {
	me, err := b.api.GetMe(ctx)
	switch {
	case isBadToken(err):
		return models.User{}, errBadToken
	case err != nil:
		return models.User{}, b.client.classify(err)
	}
	return *me, nil
}

// botID is the bot's user id, which its token begins with.
type botID string

func (id botID) is(user *models.User) bool {
	return user != nil && strconv.FormatInt(user.ID, 10) == string(id)
}

// ref names a message. Telegram's numbers mean something only to one bot in one chat, so a
// ref holds both, and cannot be taken for another message after a new token or a migration.
func (id botID) ref(chat string, message int) string {
	return fmt.Sprintf("%s:%s:%d", id, chat, message)
}

// number returns the number in a ref, if that is this bot's and in this chat.
func (id botID) number(chat, ref string) (int, bool) {
	rest, ours := strings.CutPrefix(ref, string(id)+":"+chat+":")
	n, err := strconv.Atoi(rest)
	return n, ours && err == nil
}
