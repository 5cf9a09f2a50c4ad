package doctor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"image"
	"image/png"
	"net/http"
	"slices"
	"strings"

	"bridge/config"
	"bridge/internal/text"
	"bridge/llm"
	"bridge/llm/models"
)

// Below smallContext tokens, the prompt leaves a dialog too little room.
const smallContext = 8192

// profile tests a model once, for all the roles that it has.
func (s checker) profile(name string, settings config.LLM) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		all := models.New(s.Config, s.NewModel, nil)
		roles := slices.DeleteFunc([]string{"assistant", "code", "vision", "utility"}, func(role string) bool {
			profile, err := all.Find(role)
			return err != nil || profile.Name != name
		})
		model := s.NewModel(settings)
		if len(roles) == 0 {
			return tryModel(ctx, s.Say, model)
		}
		try := tryAnswer
		if slices.Contains(roles, "assistant") || slices.Contains(roles, "code") {
			try = tryModel
		}
		found, err := try(ctx, s.Say, model)
		if (err == nil || isWarning(err)) && s.Roles.Vision == name {
			if imageErr := tryImage(ctx, model); imageErr != nil {
				err = imageErr
			}
		}
		return s.Say.Sprintf("%s; roles: %s", found, strings.Join(roles, ", ")), err
	}
}

// TestModel is the check of a model by itself, outside any settings.
func TestModel(ctx context.Context, say *text.Printer, model llm.Model) Finding {
	ctx, cancel := context.WithTimeout(ctx, modelLimit)
	defer cancel()
	found, err := tryModel(ctx, say, model)
	return Doctor{Say: say}.finding(config.Config{}, say.Sprintf("It works: %s", found), err)
}

// tryModel asks a model for a tool call, and its server for the size of its context.
func tryModel(ctx context.Context, say *text.Printer, model llm.Model) (found string, err error) {
	response, err := model.Complete(ctx, llm.Request{
		Tools: []llm.Tool{{
			Name:        "save_note",
			Description: "Save a note.",
			Schema:      json.RawMessage(`{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}`),
		}},
		Messages: []llm.Message{{Role: llm.User, Text: `Call save_note with the text "hello".`}},
	}, nil)
	if err != nil {
		return "", ModelFault(err)
	} else if !slices.ContainsFunc(response.Message.Calls, savesNote) {
		return "", text.Errorf("the model answered, but made no usable tool call, so it can chat but not act; " +
			"choose another, or switch on the server's tool calling")
	}
	tokens := model.ContextTokens(ctx)
	if tokens < smallContext {
		err = warning(text.Errorf("%s makes tool calls, but its context is only %d tokens, so it will forget quickly; "+
			"raise that in the server, or in context_tokens", model.Name(), tokens))
	}
	return say.Sprintf("%s makes tool calls, and has a context of %d {token|tokens}", model.Name(), tokens), err
}

// tryAnswer offers no tools, since a model that takes none may refuse the whole request.
func tryAnswer(ctx context.Context, say *text.Printer, model llm.Model) (found string, err error) {
	_, err = model.Complete(ctx, llm.Request{Messages: []llm.Message{{Role: llm.User, Text: "Say hello."}}}, nil)
	err = faultOr(err, text.Errorf("the request was refused or not answered"))
	return say.Sprintf("%s answers, and its roles need no tool calls", model.Name()), err
}

// tryImage is for a model that has just answered, so the image is taken to be the cause even of a 404 or a 500.
func tryImage(ctx context.Context, model llm.Model) error {
	var picture bytes.Buffer
	_ = png.Encode(&picture, image.NewGray(image.Rect(0, 0, 64, 64))) // a buffer takes every write
	question := llm.Message{Role: llm.User, Text: "Which colour is this?", Images: []llm.Image{{MIME: "image/png", Data: picture.Bytes()}}}
	_, err := model.Complete(ctx, llm.Request{Messages: []llm.Message{question}}, nil)
	failed, ok := errors.AsType[*llm.Error](err)
	if !ok || failed.Fault == llm.Unreachable || failed.Fault == llm.NoCredit || failed.Status == http.StatusTooManyRequests {
		return ModelFault(err)
	}
	return withDetail(text.Errorf("%s did not take an image; give roles.vision a model that sees", model.Name()), failed)
}

func savesNote(call llm.Call) bool {
	var input struct{ Text string }
	return call.Name == "save_note" && json.Unmarshal([]byte(call.Input), &input) == nil && input.Text != ""
}

// ModelFault turns a provider's failure into a message with its cause and its fix.
func ModelFault(err error) error {
	return faultOr(err, text.Errorf("the request was refused or not answered; choose a model that takes tools"))
}

var knownFaults = map[llm.Fault]error{
	llm.Unreachable:  text.Errorf("the server cannot be reached; check base_url, and that the server runs"),
	llm.Overloaded:   text.Errorf("the server is busy or failing; try again later"),
	llm.Unauthorized: text.Errorf("the key was refused; check api_key"),
	llm.NoCredit:     text.Errorf("the account has no credit; add some at the provider"),
	llm.UnknownModel: text.Errorf("there is no such model or address; check model and base_url"),
}

// faultOr is ModelFault, with what to say where the provider names no cause that Bridge knows.
func faultOr(err, refused error) error {
	failed, ok := errors.AsType[*llm.Error](err)
	if !ok {
		return err
	}
	if known := knownFaults[failed.Fault]; known != nil {
		return withDetail(known, failed)
	}
	return withDetail(refused, failed)
}

// withDetail adds the provider's own words.
func withDetail(err error, failed *llm.Error) error {
	if failed.Detail != "" {
		return errors.Join(err, errors.New(text.Line(failed.Detail, 300)))
	}
	return err
}
