-- name: PrepareForCopy :exec
-- Values are spelled the same on every server, and a long copy is not cut short.
SELECT set_config('datestyle', 'ISO', false), set_config('intervalstyle', 'postgres', false),
    set_config('extra_float_digits', '3', false), set_config('client_encoding', 'UTF8', false),
    set_config('statement_timeout', '0', false), set_config('idle_session_timeout', '0', false),
    set_config('idle_in_transaction_session_timeout', '0', false);

-- name: CatalogueTables :many
-- All but those in which the migrations keep their own record, and sessions, which a restore must not revive.
SELECT tablename::text FROM pg_catalog.pg_tables
WHERE schemaname = current_schema() AND tablename NOT IN ('goose_db_version', 'river_migration', 'console_tokens') ORDER BY 1;

-- name: CatalogueSequences :many
SELECT sequencename::text AS name, last_value::bigint AS value FROM pg_catalog.pg_sequences
WHERE schemaname = current_schema() AND last_value IS NOT NULL AND sequencename <> 'goose_db_version_id_seq';

-- name: RestoreSequence :exec
-- It does nothing if there is no such sequence.
SELECT setval(to_regclass(quote_ident(@name::text)), @value::bigint);

-- name: CatalogueForeignKeys :many
-- The statements that take each away and bring it back.
SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', c.conrelid::regclass, c.conname)::text AS drop_it,
    format('ALTER TABLE %s ADD CONSTRAINT %I %s', c.conrelid::regclass, c.conname, pg_get_constraintdef(c.oid))::text AS add_it
FROM pg_catalog.pg_constraint AS c JOIN pg_catalog.pg_namespace AS n ON n.oid = c.connamespace
WHERE c.contype = 'f' AND n.nspname = current_schema();

-- name: ListAdoptedFolders :many
SELECT folder FROM workspaces WHERE starts_with(folder, '/') AND deleted_at IS NULL ORDER BY folder;
