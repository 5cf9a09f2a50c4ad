package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bridge/config"
	"bridge/db/settingstore"
	"bridge/internal/text"
	"bridge/ops/setup"
)

func secretCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "secret", Short: say.Sprintf("Set, list or remove the encrypted secrets"), Args: cobra.NoArgs,
		Example: "  bridge secret set llm.api_key",
		RunE:    showHelp,
	}
	cmd.AddCommand(&cobra.Command{
		Use: "set NAME", Short: say.Sprintf("Store a secret, read from a hidden prompt or from standard input"),
		Example: "  bridge secret set llm.api_key\n  bridge secret set http.token < token.txt",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return text.Errorf("give only the secret's name; its value is asked for, which keeps it out of the shell's history")
			}
			return nil
		},
		ValidArgsFunction: completeSecrets, RunE: onHome((*home).open, (*home).setSecret),
	}, &cobra.Command{
		Use: "list", Short: say.Sprintf("Show which secrets are set"), Args: cobra.NoArgs,
		Example: "  bridge secret list",
		RunE:    onHome((*home).open, (*home).listSecrets),
	}, &cobra.Command{
		Use: "rm NAME...", Short: say.Sprintf("Remove stored secrets or settings"), Args: cobra.MinimumNArgs(1),
		Example: "  bridge secret rm http.token", ValidArgsFunction: completeSecrets,
		// It does not read the store, so that it can remove a value that is unreadable.
		RunE: onHome((*home).connect, (*home).removeSecrets),
	})
	return cmd
}

// completeSecrets starts no database, so of the named sections it knows only those in the file.
func completeSecrets(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	settings, _ := config.Load(os.Environ(), nil) // After a failure, the keys outside named sections are still offered.
	return secretKeys(settings), cobra.ShellCompDirectiveNoFileComp
}

func secretKeys(settings config.Config) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(settings.Values())), func(key string) bool { return !config.IsSecret(key) })
}

func (h *home) setSecret(ctx context.Context, args []string) error {
	key := strings.ToLower(args[0])
	if _, err := h.Tied(key, ""); err != nil {
		return err
	}
	value, err := readSecret(ctx, key)
	if err != nil {
		return err
	}
	value = strings.Trim(value, "\ufeff \t\r\n")
	if value == "" {
		return text.Errorf("no value was given, so nothing has changed; `bridge secret rm %s` removes a secret", key)
	}
	rows, err := h.Tied(key, value)
	if err == nil {
		err = h.store.Replace(ctx, key, rows)
	}
	if err != nil {
		return err
	}
	fmt.Println(say.Sprintf("%s is set.", key))
	if servers := slices.Sorted(maps.Keys(h.ServerOf(key))); len(servers) > 0 {
		fmt.Println(say.Sprintf("It is tied to the present %s. After a change there, set it again.", strings.Join(servers, ", ")))
	}
	if place := config.HiddenBy(os.Environ(), rows, key); place != "" {
		fmt.Println(say.Sprintf("But it is also set %s, which wins.", place))
	}
	return nil
}

// storeSecret is setSecret for the console. It refuses a secret that the file or the environment would hide.
func (h *home) storeSecret(ctx context.Context, key, value string) error {
	rows, err := h.Tied(key, value)
	if err != nil {
		return err
	} else if place := config.HiddenBy(os.Environ(), rows, key); place != "" {
		return text.Errorf("%s is set %s, which would hide this change; change it there", key, place)
	}
	return h.store.Replace(ctx, key, rows)
}

func readSecret(ctx context.Context, key string) (string, error) {
	const limit = 64 << 10
	if isTerminal(os.Stdin) {
		return setup.NewTerminal(os.Stdin, os.Stderr).AskSecret(ctx, key)
	}
	piped, err := io.ReadAll(io.LimitReader(os.Stdin, limit+1))
	if len(piped) > limit {
		return "", text.Errorf("a secret can be at most 64 KiB; check what is piped in")
	}
	return string(piped), err
}

func (h *home) listSecrets(context.Context, []string) error {
	values := h.Values()
	for _, key := range secretKeys(h.Config) {
		fmt.Printf("%-36s %s\n", key, values[key])
	}
	return nil
}

func (h *home) removeSecrets(ctx context.Context, keys []string) error {
	err := settingstore.Remove(ctx, h.db, keys)
	if err == nil {
		fmt.Println(say.Sprintf("Removed %s.", strings.Join(keys, ", ")))
	}
	return err
}
