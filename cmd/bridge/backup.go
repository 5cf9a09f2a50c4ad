package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/spf13/cobra"

	"bridge/config"
	"bridge/db"
	"bridge/internal/backup"
	"bridge/internal/redact"
	"bridge/internal/text"
)

func backupCommand() *cobra.Command {
	return archiveCommand(backup.Write, "leave the secret key out of the file", &cobra.Command{
		Use: "backup FILE", Short: "Save the database, the workspaces and the settings, while Bridge runs",
		Example: "  bridge backup /mnt/safe/bridge.zip",
	})
}

func restoreCommand() *cobra.Command {
	return archiveCommand(backup.Restore, "go on without the backup's key, and so without its secrets and Undo", &cobra.Command{
		Use: "restore FILE", Short: "Bring a backup into an empty home and database",
		Example: "  BRIDGE_HOME=~/bridge-new bridge restore /mnt/safe/bridge.zip",
	})
}

func archiveCommand(run func(context.Context, backup.Job) ([]string, error), keyHelp string, cmd *cobra.Command) *cobra.Command {
	withoutKey := cmd.Flags().Bool("without-key", false, keyHelp)
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return text.Errorf("give one file, as in: %s", strings.TrimSpace(cmd.Example))
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		settings, err := config.Load(os.Environ(), nil)
		if err != nil {
			return err
		}
		h := &home{Config: settings}
		defer h.close()
		h.logTo(os.Stderr, slog.LevelWarn)
		report, err := run(ctx, backup.Job{File: args[0], Settings: settings, WithoutKey: *withoutKey, Connect: func() (*pgxpool.Pool, error) {
			url, err := h.databaseURL(ctx)
			if err != nil {
				return nil, err
			}
			return db.Connect(ctx, url)
		}})
		if err != nil {
			return errors.Join(ctx.Err(), errors.New(redact.Strict(h.Secrets()).Known(err.Error())))
		}
		fmt.Println(strings.Join(report, "\n"))
		return nil
	}
	return cmd
}
