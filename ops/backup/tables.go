package backup

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"bridge/db"
	"bridge/db/settingstore"
	"bridge/internal/text"
)

func quoted(table string) string { return pgx.Identifier{table}.Sanitize() }

// withDatabase runs use with the job's pool, and with a connection of its own that is set up for COPY.
func (j Job) withDatabase(ctx context.Context, use func(context.Context, *pgxpool.Pool, *pgx.Conn) error) error {
	pool, err := j.Connect()
	if err != nil {
		return err
	}
	defer pool.Close()
	conn, err := pgx.ConnectConfig(ctx, pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if err := db.New(conn).PrepareForCopy(ctx); err != nil {
		return err
	}
	return use(ctx, pool, conn)
}

// addTables copies every table as it stood at one moment.
func (w *writer) addTables(ctx context.Context, _ *pgxpool.Pool, conn *pgx.Conn) error {
	return pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) (err error) {
		q := db.New(tx)
		w.Taken = time.Now()
		if w.Tables, err = q.CatalogueTables(ctx); err != nil {
			return err
		} else if len(w.Tables) == 0 {
			return text.Errorf("the database is empty; check BRIDGE_HOME and database.url")
		}
		if err := settingstore.CheckKey(ctx, q, w.box); err != nil {
			return err
		}
		// A migration that rewrote a table would hide its rows from the snapshot.
		for _, table := range w.Tables {
			if _, err := tx.Exec(ctx, "LOCK "+quoted(table)+" IN ACCESS SHARE MODE"); err != nil {
				return err
			}
		}
		for _, table := range w.Tables {
			entry, err := w.create(tablesDir+table, 0o600, w.Taken)
			if err != nil {
				return err
			}
			if _, err := conn.PgConn().CopyTo(ctx, entry, "COPY "+quoted(table)+" TO STDOUT (HEADER)"); err != nil {
				return text.Errorf("copy the table %s: %w", table, err)
			}
		}
		if w.Schema, err = db.ReadVersion(ctx, tx); err != nil {
			return err
		}
		// Sequences ignore the snapshot, so they are at least as far as its rows.
		if w.Sequences, err = q.CatalogueSequences(ctx); err != nil {
			return err
		}
		w.Adopted, err = q.ListAdoptedFolders(ctx)
		return err
	})
}

// makeTables gives an empty database the archive's schema. Until conn closes, no Bridge starts on it.
func (r *restorer) makeTables(ctx context.Context, pool *pgxpool.Pool, conn *pgx.Conn) error {
	q := db.New(conn)
	if err := q.LockForMigration(ctx); err != nil {
		return err
	}
	tables, err := q.CatalogueTables(ctx)
	if err != nil {
		return err
	}
	for _, table := range tables {
		if found, err := conn.Exec(ctx, "SELECT FROM "+quoted(table)+" LIMIT 1"); err != nil {
			return err
		} else if found.RowsAffected() > 0 {
			return text.Errorf("the database already holds data, in the table %s; "+
				"restore into a new BRIDGE_HOME, or set database.url to a new database", table)
		}
	}
	if err := db.MigrateTo(ctx, pool, r.Schema); err != nil {
		return text.Errorf("make the tables: %w", err)
	}
	version, err := db.ReadVersion(ctx, conn)
	if err == nil && version != r.Schema {
		return text.Errorf("the database has newer tables than the backup; restore into a new BRIDGE_HOME, or set database.url to a new database")
	}
	return err
}

// loadTables drops the foreign keys while it loads, since they form cycles and only a superuser
// can switch them off. Adding them again checks every row.
func (r *restorer) loadTables(ctx context.Context, tx pgx.Tx) error {
	q := db.New(tx)
	keys, err := q.CatalogueForeignKeys(ctx)
	if err != nil {
		return err
	}
	ours, err := q.CatalogueTables(ctx)
	if err != nil {
		return err
	}
	for _, key := range keys {
		if _, err := tx.Exec(ctx, key.DropIt); err != nil {
			return err
		}
	}
	for _, table := range r.Tables {
		if !slices.Contains(ours, table) {
			r.addLine("The table %q is not Bridge's, and stays in the archive.", table)
		} else if err := r.loadTable(ctx, tx, table); err != nil {
			return text.Errorf("load the table %s: %w", table, err)
		}
	}
	for _, key := range keys {
		if _, err := tx.Exec(ctx, key.AddIt); err != nil {
			return err
		}
	}
	for _, sequence := range r.Sequences {
		if err := q.RestoreSequence(ctx, sequence.Name, sequence.Value); err != nil {
			return err
		}
	}
	_, err = tx.Exec(ctx, "ANALYZE")
	return err
}

// loadTable replaces any rows that a migration has put in, and fires no trigger.
func (r *restorer) loadTable(ctx context.Context, tx pgx.Tx, table string) error {
	rows, err := r.Open(tablesDir + table)
	if err != nil {
		return err
	}
	defer rows.Close()
	name := quoted(table)
	if _, err := tx.Exec(ctx, "TRUNCATE "+name+"; ALTER TABLE "+name+" DISABLE TRIGGER USER"); err != nil {
		return err
	}
	if _, err := tx.Conn().PgConn().CopyFrom(ctx, rows, "COPY "+name+" FROM STDIN (HEADER MATCH)"); err != nil {
		return err
	}
	_, err = tx.Exec(ctx, "ALTER TABLE "+name+" ENABLE TRIGGER USER")
	return err
}
