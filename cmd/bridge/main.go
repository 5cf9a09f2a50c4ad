// Bridge is a self-hosted assistant for Telegram, Discord, email and the terminal.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"bridge/internal/text"
	"bridge/voice/local"
)

// errReported ends the program with a failure that has already been printed.
var errReported = text.Errorf("failed")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the program at once.
	context.AfterFunc(ctx, stop)
	switch err := rootCommand().ExecuteContext(ctx); {
	case errors.Is(err, context.Canceled):
		os.Exit(130)
	case errors.Is(err, errReported):
		os.Exit(1)
	case err != nil:
		fmt.Fprintln(os.Stderr, "bridge:", err)
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "bridge",
		Short: "A self-hosted assistant that shows what it will do, and can take it back",
		Long:  "With no command, Bridge sets itself up if it has to, serves its channels, and chats in this terminal.",
		Args:  cobra.NoArgs, SilenceUsage: true, SilenceErrors: true,
		RunE: func(cmd *cobra.Command, _ []string) error { return serve(cmd.Context(), attended()) },
	}
	root.AddCommand(&cobra.Command{
		Use: "serve", Short: "Serve the channels, and never prompt", Args: cobra.NoArgs,
		Example: "  BRIDGE_TELEGRAM_TOKEN=123:abc bridge serve",
		RunE:    func(cmd *cobra.Command, _ []string) error { return serve(cmd.Context(), false) },
	}, &cobra.Command{
		Use: "chat [TEXT]", Short: "Chat in the terminal, or ask one question",
		Example: `  bridge chat "What is in notes.md?"`,
		RunE:    func(cmd *cobra.Command, args []string) error { return chat(cmd.Context(), strings.Join(args, " ")) },
	}, doCommand(), secretCommand(), transcribeCommand(), &cobra.Command{
		Use: "setup", Short: "Add or change the model and the channels", Args: cobra.NoArgs,
		Example: "  bridge setup",
		RunE:    func(cmd *cobra.Command, _ []string) error { return setUp(cmd.Context()) },
	}, &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		Example: "  bridge version",
		Run: func(*cobra.Command, []string) {
			info, _ := debug.ReadBuildInfo()
			fmt.Println("bridge", info.Main.Version, info.GoVersion)
		},
	}, &cobra.Command{
		Use: workerCommand, Hidden: true,
		RunE: func(*cobra.Command, []string) error { return local.ServeWorker(os.Stdin, os.Stdout) },
	})
	root.AddCommand(toolCommands()...)
	root.AddCommand(backupCommand(), restoreCommand())
	return root
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// attended reports whether a person is at this terminal.
func attended() bool { return isTerminal(os.Stdin) && isTerminal(os.Stdout) }
