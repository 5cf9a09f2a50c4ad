package mailsetup

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/oauth2"

	"bridge/internal/mailio"
	"bridge/internal/pasted"
)

func (in *interview) offersCalendar(preset mailio.Preset) bool {
	return !in.isForBridge() && preset.Calendar.URL != ""
}

func (in *interview) wantsCalendar(ctx context.Context, preset mailio.Preset) (wanted bool) {
	if in.err == nil && in.offersCalendar(preset) {
		wanted, in.err = in.prompter.Confirm(ctx, "Connect this account's calendar too?", true)
	}
	if wanted {
		in.say(preset.Calendar.Help)
	}
	return wanted
}

// signInWithCalendar asks for the mailbox and the calendar at once. It goes by a redirect, since Microsoft's
// device code covers only one resource.
func (in *interview) signInWithCalendar(ctx context.Context, client oauth2.Config, preset mailio.Preset) (*oauth2.Token, error) {
	calendar := preset.Calendar
	client.RedirectURL = cmp.Or(calendar.RedirectURL, client.RedirectURL)
	// signIn asks for consent to two lists of scopes. Where a token serves one resource, it gets that of the first.
	signIn := func(scopes []string, further ...string) (*oauth2.Token, error) {
		var options []oauth2.AuthCodeOption
		if preset.OneResource {
			options = append(options, oauth2.SetAuthURLParam("scope", strings.Join(scopes, " ")))
		}
		client.Scopes = slices.Concat(scopes, further)
		return SignInByAddress(ctx, in.prompter, client, in.settings.Address, options...)
	}
	token, err := signIn(preset.Scopes, calendar.Scope)
	if preset.OneResource && errors.Is(err, pasted.Refusal("invalid_scope")) {
		// Consent is kept for the account, so the last refresh token serves both.
		in.say("This account takes one request at a time, so sign in for the calendar, and then for the mailbox.")
		if _, err = signIn([]string{calendar.Scope}); err == nil {
			token, err = signIn(preset.Scopes)
		}
	}
	if err != nil {
		return nil, err
	}
	// Google lets the person untick a scope.
	if granted, _ := token.Extra("scope").(string); !preset.OneResource && !slices.Contains(strings.Fields(granted), calendar.Scope) {
		in.say("The calendar was not allowed, so only the mailbox is connected. To add it, sign in again and tick its box.")
		return token, nil
	}
	in.calendarURL = strings.ReplaceAll(calendar.URL, "{address}", url.PathEscape(in.settings.Address))
	return token, nil
}
