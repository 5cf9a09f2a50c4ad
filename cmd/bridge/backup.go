package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/spf13/cobra"

	"bridge/db"
	"bridge/internal/progress"
	"bridge/ops/backup"
)

func backupCommand() *cobra.Command {
	return archiveCommand(backup.Write, say.Sprintf("Backing up"), say.Sprintf("leave the secret key out of the file"), &cobra.Command{
		Use: "backup FILE", Short: say.Sprintf("Save the database, the workspaces and the settings, while Bridge runs"),
		Example: "  bridge backup /mnt/safe/bridge.zip",
	})
}

func restoreCommand() *cobra.Command {
	keyHelp := say.Sprintf("go on without the backup's key, and so without its secrets and Undo")
	return archiveCommand(backup.Restore, say.Sprintf("Restoring"), keyHelp, &cobra.Command{
		Use: "restore FILE", Short: say.Sprintf("Bring a backup into an empty home and database"),
		Example: "  BRIDGE_HOME=~/bridge-new bridge restore /mnt/safe/bridge.zip",
	})
}

func archiveCommand(run func(context.Context, backup.Job) ([]string, error), doing, keyHelp string, cmd *cobra.Command) *cobra.Command {
	withoutKey := cmd.Flags().Bool("without-key", false, keyHelp)
	cmd.Args, cmd.ValidArgsFunction = cobra.ExactArgs(1), completeFiles
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		// A closed terminal ends it as Ctrl-C does, and so leaves nothing behind. Under nohup it goes on.
		ctx, h := cmd.Context(), &home{}
		if !signal.Ignored(syscall.SIGHUP) {
			var stop func()
			ctx, stop = signal.NotifyContext(ctx, syscall.SIGHUP)
			defer stop()
		}
		defer h.close()
		if err := h.read(nil); err != nil {
			return err
		}
		end := progress.Start(doing)
		report, err := run(ctx, backup.Job{
			File: args[0], Settings: h.Config, WithoutKey: *withoutKey,
			Progress: scaledProgress(args[0], func(done, total int64) { progress.Report(doing, done, total) }),
			Connect: func() (*pgxpool.Pool, error) {
				url, err := h.databaseURL(ctx)
				if err != nil {
					return nil, err
				}
				return db.Connect(ctx, url)
			},
		})
		end()
		if err != nil {
			return h.withoutSecrets(ctx, err)
		}
		fmt.Println(strings.Join(report, "\n"))
		return nil
	}
	return cmd
}

// scaledProgress reports progress against a file's size, though a restore reads it more than once.
func scaledProgress(file string, report func(done, total int64)) func(done, total int64) {
	info, err := os.Stat(file)
	return func(done, total int64) {
		if err == nil && total > 0 {
			done, total = int64(float64(done)/float64(total)*float64(info.Size())), info.Size()
		}
		report(done, total)
	}
}
