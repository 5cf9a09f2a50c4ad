-- +goose Up

-- Prepares text for PostgreSQL's parser, which would keep a path or an address as one word, and
-- does not segment Chinese or Japanese: each such character becomes a word, and so does each pair.
-- The cut keeps a vector below PostgreSQL's limit, so that storing a text never fails.
-- +goose StatementBegin
CREATE FUNCTION search_words(body text) RETURNS text LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN left(regexp_replace(regexp_replace(regexp_replace(normalize(body, NFKC),
    '[-./:@<&~+\u3001-\u3004\u3008-\u3020]+', ' ', 'g'),
    '[\u3041-\u30ff\u3400-\u9fff\U00020000-\U0003ffff]+', ' \& ', 'g'),
    '[\u3041-\u30ff\u3400-\u9fff\U00020000-\U0003ffff]', '\& \& \&', 'g'), 262144);
-- +goose StatementEnd

-- The configuration "russian" stems English words too. The cost has the planner use the index
-- rather than parse messages. It would be lost if the function were inlined, which a SET prevents.
CREATE FUNCTION search_vector(body text) RETURNS tsvector LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
COST 100000 SET search_path = pg_catalog
RETURN to_tsvector('russian', search_words(body));

-- Matches a vector that has all of the words. A character that is part of a pair is left out,
-- since it would only slow the search.
CREATE FUNCTION search_query(words text) RETURNS tsquery LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN plainto_tsquery('russian', regexp_replace(search_words(words),
    '(?<![\u3041-\u9fff])([\u3041-\u9fff] ){1,2}(?=[\u3041-\u9fff]{2})|(?<=[\u3041-\u9fff]{2})( [\u3041-\u9fff]){2}(?![\u3041-\u9fff])', ' ', 'g'));

-- What the timeline shows that is no turn, card or call.
CREATE TABLE events (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    dialog_id   bigint NOT NULL REFERENCES dialogs ON DELETE CASCADE,
    text        text NOT NULL,
    happened_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON events (dialog_id, id);

-- Results and notes are left out: they are large, and their sources can be searched in place.
-- Every search reads the pending list, so that is kept short.
CREATE INDEX messages_words ON messages USING gin (search_vector(text)) WITH (gin_pending_list_limit = 256)
WHERE role IN ('user', 'assistant');
CREATE INDEX ON messages (dialog_id) WHERE local_only;

-- What people and the assistant have said. An answer may repeat whatever its model had read.
CREATE VIEW said AS
SELECT m.id, m.dialog_id, m.role, m.text, m.created_at, turns.person_id,
    (m.outside OR m.role = 'assistant' AND turns.saw_outside)::boolean AS outside,
    (m.local_only OR m.role = 'assistant' AND EXISTS (
        SELECT FROM messages AS seen WHERE seen.dialog_id = m.dialog_id AND seen.local_only AND seen.id < m.id
    ))::boolean AS local_only
FROM messages AS m JOIN turns ON turns.id = m.turn_id
WHERE m.role IN ('user', 'assistant');

-- An entry's kind, id and state are its key. The id of a decision or a result is its call's.
CREATE VIEW timeline AS
SELECT t.dialog_id, t.started_at AS happened_at, 'turn'::text AS kind, t.id, t.state::text AS state,
    coalesce(left(m.text, 200), '')::text AS text, '{}'::json AS preview,
    coalesce(m.outside, false)::boolean AS outside, coalesce(m.local_only, false)::boolean AS local_only
FROM turns AS t LEFT JOIN messages AS m ON m.id = (SELECT min(o.id) FROM messages AS o WHERE o.turn_id = t.id AND o.role = 'user')
UNION ALL
SELECT c.dialog_id, cards.decided_at, 'decision', c.id,
    CASE WHEN c.state = 'undone' THEN 'undo' WHEN c.state = 'declined' THEN 'rejected' ELSE 'confirmed' END,
    '', c.preview, cards.tainted, c.local_only
FROM calls AS c JOIN cards ON cards.id = c.card_id WHERE cards.decided_at IS NOT NULL AND cards.state NOT IN ('waiting', 'editing', 'expired')
UNION ALL
SELECT c.dialog_id, greatest(cards.applied_at, cards.decided_at, c.created_at), 'result', c.id, c.state::text,
    CASE WHEN c.changes OR c.state = 'failed' THEN left(c.result, 200) ELSE '' END, c.preview,
    c.outside AND (c.changes OR c.state = 'failed')
        OR EXISTS (SELECT FROM messages AS m JOIN turns AS t ON t.id = m.turn_id WHERE m.id = c.message_id AND t.saw_outside)
        OR coalesce(cards.tainted, false),
    c.local_only
FROM calls AS c LEFT JOIN cards ON cards.id = c.card_id WHERE c.state NOT IN ('started', 'undoing')
UNION ALL
SELECT e.dialog_id, e.happened_at, 'event', e.id, '', e.text, '{}', true, false FROM events AS e;

-- How far a dialog has been mirrored: up to a message, and these entries of its timeline.
CREATE TABLE mirrors (
    dialog_id  bigint PRIMARY KEY REFERENCES dialogs ON DELETE CASCADE,
    message_id bigint NOT NULL
);
CREATE TABLE mirrored_entries (
    dialog_id bigint NOT NULL REFERENCES mirrors ON DELETE CASCADE,
    key       text NOT NULL,
    PRIMARY KEY (dialog_id, key)
);

-- A confirmed /forget that waits for its receipt to be sent. The person has no foreign key,
-- because linking must not turn it on someone else.
CREATE TABLE erasures (
    id       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    dialog   bigint,
    person   bigint,
    -- The dialog of its card.
    asked_in bigint NOT NULL,
    asked_at timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT a_dialog_or_a_person CHECK ((dialog IS NULL) <> (person IS NULL))
);

-- Deletes a person, and so every row that names them, whichever migration made its table. The
-- owner is made again, with nothing but their identities.
-- +goose StatementBegin
CREATE FUNCTION erase_person(who bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    turn record;
    above bigint;
    ways identities[] := ARRAY(SELECT i FROM identities AS i WHERE i.person_id = who);
    was_owner boolean;
BEGIN
    -- In a group, what others said after them would go with its parent.
    FOR turn IN SELECT t.id, t.dialog_id FROM turns AS t JOIN dialogs AS d ON d.id = t.dialog_id WHERE t.person_id = who AND d.group_id IS NOT NULL LOOP
        SELECT parent_id INTO above FROM messages WHERE turn_id = turn.id ORDER BY id LIMIT 1;
        UPDATE messages SET parent_id = above WHERE turn_id <> turn.id AND parent_id IN (SELECT id FROM messages WHERE turn_id = turn.id);
        UPDATE dialogs SET head_id = above WHERE id = turn.dialog_id AND head_id IN (SELECT id FROM messages WHERE turn_id = turn.id);
    END LOOP;
    UPDATE messages SET summary = NULL WHERE summary IS NOT NULL AND dialog_id IN (SELECT dialog_id FROM turns WHERE person_id = who);
    UPDATE dialogs SET title = '', titled = false, snapshot = NULL WHERE id IN (SELECT dialog_id FROM turns WHERE person_id = who);
    DELETE FROM strangers WHERE (channel, sender) IN (SELECT channel, sender FROM unnest(ways));
    DELETE FROM code_attempts WHERE (channel, sender) IN (SELECT channel, sender FROM unnest(ways));
    DELETE FROM people WHERE id = who RETURNING is_owner INTO was_owner;
    IF was_owner THEN
        INSERT INTO people (id, is_owner) OVERRIDING SYSTEM VALUE VALUES (who, true);
        INSERT INTO identities SELECT * FROM unnest(ways);
    END IF;
END
$$;
-- +goose StatementEnd
