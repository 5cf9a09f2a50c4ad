package main

import (
	"github.com/spf13/cobra"

	"bridge/agent/tools/documents"
	"bridge/agent/tools/shell"
	"bridge/agent/tools/web"
)

// toolCommands are the hidden subcommands that the tools run in processes of their own.
func toolCommands() []*cobra.Command {
	return []*cobra.Command{{
		Use: shell.Subcommand + " HOME WORKSPACE TEMPORARY COMMAND", Args: cobra.ExactArgs(4),
		Hidden: true, DisableFlagParsing: true,
		RunE: func(_ *cobra.Command, args []string) error { return shell.Confine(args[0], args[1], args[2], args[3]) },
	}, {
		Use: web.Parser.Subcommand, Hidden: true,
		RunE: func(*cobra.Command, []string) error { return web.Parser.Serve() },
	}, {
		Use: documents.Parser.Subcommand, Hidden: true,
		RunE: func(*cobra.Command, []string) error { return documents.Parser.Serve() },
	}}
}
