package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"bridge/channels"
	"bridge/internal/backoff"
	"bridge/internal/redact"
	"bridge/internal/text"
)

const (
	callTimeout   = 30 * time.Second
	uploadTimeout = 5 * time.Minute

	permissionFix = "give the bot's role the permissions of the invite link in that channel"
	directFix     = "the person must share a server with the bot and allow direct messages from it"
	tokenFix      = "press Reset Token on the Bot page at https://discord.com/developers/applications, and put the new token in discord.token"
)

// errToken is not a refusal, so that replies wait for the new token.
var errToken = text.Errorf("the bot token was not accepted by Discord: " + tokenFix)

// Discord's error codes that discordgo does not name.
const (
	codeSendsPaused       = 40004
	codeBlockedByProxy    = 40333
	codeNoMutualServer    = 50278
	codeVoiceNotAllowed   = 50173
	codeReplyNeedsHistory = 160002
)

var temporaryCodes = []int{discordgo.ErrCodeOpeningDirectMessagesTooFast, codeSendsPaused, codeBlockedByProxy}

var refusalFixes = map[int]string{
	discordgo.ErrCodeMissingAccess:                permissionFix,
	discordgo.ErrCodeMissingPermissions:           permissionFix,
	discordgo.ErrCodeCannotSendMessagesToThisUser: directFix,
	codeNoMutualServer:                            directFix,
}

// refusal is a [*channels.Refused] that keeps Discord's error code.
type refusal struct {
	*channels.Refused
	code int
}

func (r refusal) Unwrap() error { return r.Refused }

func isRefused(err error) bool { return channels.Refusal(err) != nil }

func hasCode(err error, codes ...int) bool {
	r, is := errors.AsType[refusal](err)
	return is && slices.Contains(codes, r.code)
}

// client makes REST calls: one attempt each, with no wait of its own.
type client struct {
	token     string
	transport *transport
	session   *discordgo.Session
}

// newSession turns off discordgo's retries, which repeat a send and ignore the context, and
// its log, which can hold message text.
func (c *client) newSession() *discordgo.Session {
	s, _ := discordgo.New("Bot " + c.token) // It has no way to fail.
	s.Client = &http.Client{Transport: c.transport}
	s.LogLevel = discordgo.LogError - 1
	s.MaxRestRetries = 0
	s.ShouldRetryOnRateLimit = false
	s.ShouldReconnectOnError = false
	s.StateEnabled = false
	return s
}

func (c *client) call(ctx context.Context, method, path, contentType string, body []byte) ([]byte, error) {
	timeout := callTimeout
	if strings.HasPrefix(contentType, "multipart/") {
		timeout = uploadTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	// Each call gets a new bucket, so that discordgo never sleeps. The transport keeps to the rate limits instead.
	bucket := discordgo.NewRatelimiter().LockBucket("")
	address := discordgo.EndpointAPI + path
	answer, err := c.session.RequestWithLockedBucket(method, address, contentType, body, bucket, 0, discordgo.WithContext(ctx))
	return answer, c.classify(err)
}

func (c *client) callWithoutBody(ctx context.Context, method, path string) error {
	_, err := c.call(ctx, method, path, "", nil)
	return err
}

func get[T any](ctx context.Context, c *client, path string) (T, error) {
	return decode[T](c.call(ctx, http.MethodGet, path, "", nil))
}

func submit[T any](ctx context.Context, c *client, method, path string, body T) ([]byte, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	return c.call(ctx, method, path, "application/json", data)
}

// decode reads the result of a call.
func decode[T any](data []byte, err error) (T, error) {
	var value, none T
	if err != nil {
		return none, err
	}
	if err := json.Unmarshal(data, &value); err != nil {
		// The cause is not wrapped: a bad id here is no refusal.
		return none, errors.New("unreadable answer from Discord: " + err.Error())
	}
	return value, nil
}

// classify sorts an error by whether trying again can help, and keeps secrets out of it.
func (c *client) classify(err error) error {
	failed, answered := errors.AsType[*discordgo.RESTError](err)
	if !answered {
		err = redact.WithoutURL(err)
		if err != nil && strings.Contains(err.Error(), c.token) {
			return errors.New(c.hideToken(err.Error()))
		}
		return err
	}
	status := failed.Response.StatusCode
	answer := cmp.Or(failed.Message, &discordgo.APIErrorMessage{})
	// Discord's errors have a code or read like "403: Forbidden". Others are a proxy's.
	fromDiscord := answer.Code != 0 || strings.HasPrefix(answer.Message, strconv.Itoa(status)+": ")
	switch {
	case status == http.StatusUnauthorized && answer.Code == 0:
		return errToken
	case status == http.StatusRequestEntityTooLarge:
		return &channels.Refused{Reason: text.Key("the file is larger than Discord allows")}
	case !fromDiscord || slices.Contains(temporaryCodes, answer.Code):
		return statusError(status)
	}
	reason := fmt.Sprintf("Discord refused: %s (code %d)", answer.Message, answer.Code)
	if fix, known := refusalFixes[answer.Code]; known {
		reason += "; " + fix
	}
	return refusal{&channels.Refused{Reason: c.hideToken(reason)}, answer.Code}
}

func (c *client) hideToken(s string) string { return strings.ReplaceAll(s, c.token, "[token]") }

func statusError(status int) error {
	return fmt.Errorf("HTTP %d %s from Discord", status, http.StatusText(status))
}

// retry tries until it succeeds, it is refused, or ctx ends. It returns the last error.
func retry(ctx context.Context, try func() error) error {
	for failures := 1; ; failures++ {
		err := try()
		if err == nil || isRefused(err) || backoff.Sleep(ctx, channels.Pause(err, failures)) != nil {
			return err
		}
	}
}
