package db

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"log/slog"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Version is how far our migrations and River's have come.
type Version struct {
	Bridge int64 `json:"bridge"`
	River  int   `json:"river"`
}

// KnownVersion is the newest that this program can make.
func KnownVersion() Version {
	files, _ := migrations.ReadDir("migrations") // embedded, and sorted
	bridge, _ := goose.NumericComponent(files[len(files)-1].Name())
	river, _ := rivermigrate.New(riverpgxv5.New(nil), nil) // fails only for bad options
	steps := river.AllVersions()
	return Version{bridge, steps[len(steps)-1].Version}
}

// ReadVersion fails on a database that has never been migrated.
func ReadVersion(ctx context.Context, from DBTX) (v Version, err error) {
	// sqlc does not know these tables.
	const query = "SELECT (SELECT max(version_id) FROM goose_db_version), (SELECT max(version) FROM river_migration)"
	err = from.QueryRow(ctx, query).Scan(&v.Bridge, &v.River)
	return v, err
}

// migrate applies our migrations and River's. Instances that start together take turns.
func migrate(ctx context.Context, pool *pgxpool.Pool) error {
	acquired, err := pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer acquired.Release()
	if err := New(acquired).LockForMigration(ctx); err != nil {
		return err
	}
	known := KnownVersion()
	found, err := ReadVersion(ctx, acquired)
	if err == nil && found == known {
		return New(acquired).UnlockAfterMigration(ctx)
	}
	defer acquired.Hijack().Close(context.WithoutCancel(ctx))
	if found.Bridge > known.Bridge || found.River > known.River {
		return fmt.Errorf("its schema is version %d.%d, and this Bridge knows only %d.%d; upgrade Bridge",
			found.Bridge, found.River, known.Bridge, known.River)
	}
	// A connection keeps the memory that a migration has used, so they are all replaced.
	defer pool.Reset()
	return MigrateTo(ctx, pool, known)
}

// MigrateTo applies what is missing up to a version. The caller holds [Queries.LockForMigration].
func MigrateTo(ctx context.Context, pool *pgxpool.Pool, target Version) error {
	if err := migrateBridge(ctx, pool, target.Bridge); err != nil {
		return err
	}
	river, err := rivermigrate.New(riverpgxv5.New(pool), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	applied, err := river.ExistingVersions(ctx)
	if err == nil && len(applied) < target.River {
		_, err = river.Migrate(ctx, rivermigrate.DirectionUp, &rivermigrate.MigrateOpts{TargetVersion: target.River})
	}
	return err
}

func migrateBridge(ctx context.Context, pool *pgxpool.Pool, target int64) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectPostgres, stdlib.OpenDBFromPool(pool), files)
	if err != nil {
		return err
	}
	defer provider.Close()
	_, err = provider.UpTo(ctx, target)
	return err
}
