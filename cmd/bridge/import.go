package main

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"bridge/db"
	"bridge/features/openclaw"
	"bridge/internal/plainjson"
)

func importCommand() *cobra.Command {
	const example = "  bridge import openclaw ~/.openclaw/workspace"
	var yes bool
	from := &cobra.Command{
		Use: "openclaw FOLDER", Short: say.Sprintf("Take the persona, facts, notes and skills of an OpenClaw workspace"),
		Args: cobra.ExactArgs(1), Example: example, ValidArgsFunction: completeFiles,
		RunE: onHome((*home).open, func(h *home, ctx context.Context, args []string) error {
			folder, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			call, err := h.do(ctx, openclaw.ID, plainjson.String(openclaw.Input{Folder: folder}), yes)
			if err != nil {
				return err
			}
			// The result is short, since the model hears of it. Whoever saw no card gets the preview with it.
			if call.State == db.CallStateDone && yes {
				call.Result = call.Preview.Detail + call.Result
			}
			return printOutcome(call, false)
		}),
	}
	from.Flags().BoolVarP(&yes, "yes", "y", false, say.Sprintf("confirm the card without showing it"))
	cmd := &cobra.Command{
		Use: "import", Short: say.Sprintf("Move in from another assistant"), Args: cobra.NoArgs, Example: example, RunE: showHelp,
	}
	cmd.AddCommand(from)
	return cmd
}
