package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"bridge/features/documents"
	"bridge/features/shell"
	"bridge/features/web"
	"bridge/internal/office"
	"bridge/search/embed"
	"bridge/voice/local"
	"bridge/voice/piper"
)

// version is set by a release's linker, with -X main.version.
var version string

// workerCommand runs the local recogniser's process.
const workerCommand = "voice-worker"

func rootCommand() *cobra.Command {
	build, _ := debug.ReadBuildInfo()
	root := &cobra.Command{
		Use:     "bridge [COMMAND]",
		Short:   say.Sprintf("A self-hosted assistant that shows what it will do, and can take it back"),
		Long:    say.Sprintf("With no command, Bridge sets itself up if it has to, serves its channels, and chats in this terminal."),
		Example: "  bridge", Version: cmp.Or(version, build.Main.Version) + " " + runtime.Version(),
		SilenceUsage: true, SilenceErrors: true,
		RunE: func(cmd *cobra.Command, _ []string) error { return serve(cmd.Context(), attended()) },
	}
	root.AddCommand(&cobra.Command{
		Use: "serve", Short: say.Sprintf("Serve the channels, and never prompt"), Args: cobra.NoArgs,
		Example: "  BRIDGE_LOG_LEVEL=debug bridge serve",
		RunE:    func(cmd *cobra.Command, _ []string) error { return serve(cmd.Context(), false) },
	}, &cobra.Command{
		Use: "chat [TEXT]", Short: say.Sprintf("Chat in the terminal, or ask one question"),
		Example: `  bridge chat "What is in notes.md?"`,
		RunE:    onHome((*home).open, (*home).chat),
	}, &cobra.Command{
		Use: "setup", Short: say.Sprintf("Add or change a model, a channel or a module, each tested first"), Args: cobra.NoArgs,
		Example: "  bridge setup",
		RunE:    onHome((*home).openAttended, (*home).setUp),
	}, &cobra.Command{
		Use: "pair", Short: say.Sprintf("Print the link or the code that makes you the owner on a channel"), Args: cobra.NoArgs,
		Example: "  bridge pair",
		RunE:    onHome((*home).open, (*home).pair),
	}, &cobra.Command{
		Use: "doctor", Short: say.Sprintf("Check everything that is set up, and say how to fix what fails"), Args: cobra.NoArgs,
		Example: "  bridge doctor",
		RunE:    func(cmd *cobra.Command, _ []string) error { return runDoctor(cmd.Context()) },
	}, &cobra.Command{
		Use: "version", Short: say.Sprintf("Print the version"), Args: cobra.NoArgs,
		Example: "  bridge version",
		Run:     func(*cobra.Command, []string) { fmt.Println("bridge", root.Version) },
	}, doCommand(), secretCommand(), transcribeCommand(), speakCommand(),
		backupCommand(), restoreCommand(), importCommand(), loginCommand())
	root.AddCommand(childCommands()...)
	addHelp(root)
	return root
}

// addHelp fills in what cobra's own commands and its template lack.
func addHelp(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	help, _, _ := root.Find([]string{"help"})
	help.Short, help.Long, help.Example = say.Sprintf("Explain a command"), "", "  bridge help do"
	help.Args = func(_ *cobra.Command, args []string) error {
		_, _, unknown := root.Find(args)
		return unknown
	}
	completion, _, _ := root.Find([]string{"completion"})
	completion.Short, completion.Long = say.Sprintf("Print the completion script for a shell"), ""
	completion.Use, completion.Example, completion.RunE = "completion bash|zsh|fish|powershell", "  source <(bridge completion bash)", showHelp
	for _, forShell := range completion.Commands() {
		forShell.Example = "  bridge completion " + forShell.Name()
	}
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	root.PersistentFlags().BoolP("help", "h", false, say.Sprintf("explain this command"))
	root.Flags().Bool("version", false, say.Sprintf("print the version"))
	root.SetVersionTemplate("bridge {{.Version}}\n")
	root.SetUsageFunc(func(cmd *cobra.Command) error {
		cmd.Print(usage(cmd), "\n", exitCodes(), "\n")
		return nil
	})
}

type homeCommand func(h *home, ctx context.Context, args []string) error

// onHome opens a home, runs a command on it, and closes it.
func onHome(open func(*home, context.Context) error, run homeCommand) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		h := &home{}
		defer h.close()
		if err := open(h, cmd.Context()); err != nil {
			return err
		}
		return run(h, cmd.Context(), args)
	}
}

func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }

func usage(cmd *cobra.Command) string {
	var commands strings.Builder
	for _, child := range cmd.Commands() {
		if !child.Hidden {
			fmt.Fprintf(&commands, "  %-12s%s\n", child.Name(), child.Short)
		}
	}
	usage := say.Sprintf("Usage:\n  %s\n\nExample:\n%s\n\nFlags:\n%s", cmd.UseLine(), cmd.Example, cmd.Flags().FlagUsages())
	if commands.Len() > 0 {
		usage += "\n" + say.Sprintf("Commands:\n%s", commands.String())
	}
	return usage
}

// childCommands are hidden. Bridge runs them in processes of their own.
func childCommands() []*cobra.Command {
	return []*cobra.Command{{
		Use: shell.Subcommand + " HOME WORKSPACE TEMPORARY OFFLINE COMMAND", Args: cobra.ExactArgs(5),
		Hidden: true, DisableFlagParsing: true,
		RunE: func(_ *cobra.Command, args []string) error { return shell.Confine(args) },
	}, {
		Use: web.Parser.Subcommand, Hidden: true,
		RunE: func(*cobra.Command, []string) error { return web.Parser.Serve() },
	}, {
		Use: documents.Parser.Subcommand, Hidden: true,
		RunE: func(*cobra.Command, []string) error { return documents.Parser.Serve() },
	}, {
		Use: office.Parser.Subcommand, Hidden: true,
		RunE: func(*cobra.Command, []string) error { return office.Parser.Serve() },
	}, {
		Use: workerCommand, Hidden: true,
		RunE: func(*cobra.Command, []string) error { return local.ServeWorker(os.Stdin, os.Stdout) },
	}, {
		Use: piper.WorkerCommand, Hidden: true,
		RunE: func(*cobra.Command, []string) error { return piper.ServeWorker(os.Stdin, os.Stdout) },
	}, {
		Use: embed.WorkerCommand, Hidden: true,
		RunE: func(*cobra.Command, []string) error { return embed.ServeWorker(os.Stdin, os.Stdout) },
	}}
}

// completeFiles is for a command whose arguments are files.
var completeFiles = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
