package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"github.com/spf13/cobra"

	"bridge/features/mcp"
	"bridge/internal/text"
	"bridge/ops/setup"
)

func (h *home) logins() mcp.Logins { return mcp.Logins{DB: h.db, Box: h.store.Box()} }

func loginCommand() *cobra.Command {
	var clientID string
	var forget bool
	cmd := &cobra.Command{
		Use: "login NAME", Short: say.Sprintf("Sign in to an MCP server that wants OAuth"), Args: cobra.ExactArgs(1),
		Example: "  bridge login tracker",
		RunE: onHome((*home).open, func(h *home, ctx context.Context, args []string) error {
			if forget {
				return h.forgetLogin(ctx, strings.ToLower(args[0]))
			}
			return h.login(ctx, strings.ToLower(args[0]), clientID)
		}),
	}
	cmd.Flags().StringVar(&clientID, "client-id", "", say.Sprintf("a client that you have registered, if the server registers none itself"))
	cmd.Flags().BoolVar(&forget, "forget", false, say.Sprintf("remove the stored sign-in"))
	return cmd
}

func (h *home) login(ctx context.Context, name, clientID string) error {
	server, terminal := h.MCP[name], setup.NewTerminal(os.Stdin, os.Stdout)
	if server.URL == "" || server.Token != "" {
		return text.Errorf("set mcp.%s.url first, and no token", name)
	}
	var client *oauthex.ClientCredentials
	if clientID != "" {
		secret, err := terminal.AskSecret(ctx, "OAuth client secret (empty if it has none)")
		if err != nil {
			return err
		}
		if client = (&oauthex.ClientCredentials{ClientID: clientID}); secret != "" {
			client.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: secret}
		}
	}
	err := h.logins().SignIn(ctx, name, server, client, func(page string) (string, error) {
		terminal.Printf("On any device, open this page and sign in:\n\n%s\n\n"+
			"The browser then goes to a page that does not load. Copy that page's address.\n", page)
		return terminal.Ask(ctx, "The address", "")
	})
	if err != nil {
		return text.Errorf("the sign-in failed: %w", err)
	}
	fmt.Println(say.Sprintf("Signed in to %s.", name))
	return nil
}

func (h *home) forgetLogin(ctx context.Context, name string) error {
	removed, err := h.db.DeleteMCPLogin(ctx, name)
	if err == nil && removed == 0 {
		return text.Errorf("there is no sign-in to %s", name)
	} else if err == nil {
		fmt.Println(say.Sprintf("Removed %s.", name))
	}
	return err
}
