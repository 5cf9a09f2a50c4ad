-- +goose Up

-- Package search indexes words in memory.
DROP INDEX messages_words;
ALTER TABLE memories DROP words;
DROP FUNCTION search_query, search_terms, search_fold_query, search_vector, search_triple_vector, search_words, search_triples,
    search_run_pattern, search_fold;
DROP TEXT SEARCH CONFIGURATION every_word;
DROP TEXT SEARCH DICTIONARY every_english_word, every_russian_word;

-- The meaning of a message, a fact, an artifact or a file.
CREATE TABLE search_vectors (
    -- A row is never updated, so a reader finds what is new by this number.
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- "m", "f" or "a" and the id of a message, a fact or an artifact; or a workspace's id, a slash and a path.
    key          text NOT NULL,
    message_id   bigint REFERENCES messages ON DELETE CASCADE,
    memory_id    bigint REFERENCES memories ON DELETE CASCADE,
    artifact_id  bigint REFERENCES artifacts ON DELETE CASCADE,
    workspace_id bigint REFERENCES workspaces ON DELETE CASCADE,
    -- The version of an artifact or a file.
    stamp        text NOT NULL,
    model        text NOT NULL,
    -- One vector for each passage, with a signed byte for each dimension.
    vectors      bytea NOT NULL,
    CONSTRAINT of_one_thing CHECK (num_nonnulls(message_id, memory_id, artifact_id, workspace_id) = 1)
);
CREATE INDEX ON search_vectors USING hash (key);
CREATE UNIQUE INDEX ON search_vectors (message_id);
CREATE UNIQUE INDEX ON search_vectors (memory_id) WHERE memory_id IS NOT NULL;
CREATE UNIQUE INDEX ON search_vectors (artifact_id) WHERE artifact_id IS NOT NULL;
CREATE INDEX ON search_vectors (workspace_id) WHERE workspace_id IS NOT NULL;

-- The text of a PDF or the like, which is slow to convert. It is empty if the file cannot be read.
CREATE TABLE search_documents (
    workspace_id bigint NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    path         text NOT NULL,
    stamp        text NOT NULL,
    text         text NOT NULL,
    PRIMARY KEY (workspace_id, path)
);

-- What is rewritten or hidden loses its vectors in the same transaction.
-- +goose StatementBegin
CREATE FUNCTION drop_search_vectors() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    CASE TG_TABLE_NAME
    WHEN 'messages' THEN DELETE FROM search_vectors WHERE message_id = OLD.id;
    WHEN 'artifacts' THEN DELETE FROM search_vectors WHERE artifact_id = OLD.id;
    WHEN 'dialogs' THEN DELETE FROM search_vectors WHERE message_id IN (SELECT id FROM messages WHERE dialog_id = OLD.id);
    WHEN 'workspaces' THEN
        DELETE FROM search_vectors WHERE workspace_id = OLD.id;
        DELETE FROM search_documents WHERE workspace_id = OLD.id;
    END CASE;
    RETURN NULL;
END
$$;
-- +goose StatementEnd
CREATE TRIGGER drop_search_vectors AFTER UPDATE OF text ON messages
FOR EACH ROW WHEN (OLD.text <> NEW.text) EXECUTE FUNCTION drop_search_vectors();
CREATE TRIGGER drop_search_vectors AFTER UPDATE OF version, deleted_at ON artifacts
FOR EACH ROW EXECUTE FUNCTION drop_search_vectors();
CREATE TRIGGER drop_search_vectors AFTER UPDATE OF deleted_at ON dialogs
FOR EACH ROW WHEN (NEW.deleted_at IS NOT NULL) EXECUTE FUNCTION drop_search_vectors();
CREATE TRIGGER drop_search_vectors AFTER UPDATE OF deleted_at ON workspaces
FOR EACH ROW WHEN (NEW.deleted_at IS NOT NULL) EXECUTE FUNCTION drop_search_vectors();

-- The dialogs that a search covers.
CREATE VIEW searched_dialogs AS
SELECT d.id, d.workspace_id, d.person_id, d.group_id, d.title, d.head_id, d.updated_at FROM dialogs AS d
WHERE d.deleted_at IS NULL AND NOT EXISTS (SELECT FROM jobs WHERE jobs.dialog_id = d.id);
