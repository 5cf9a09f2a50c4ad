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

-- The configuration "russian" stems English words too.
CREATE FUNCTION search_vector(body text) RETURNS tsvector LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE COST 10000
RETURN to_tsvector('russian', search_words(body));

-- Matches a vector that has all of the words.
CREATE FUNCTION search_query(words text) RETURNS tsquery LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN plainto_tsquery('russian', search_words(words));

-- What the timeline shows that is no turn, card or call.
CREATE TABLE events (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    dialog_id   bigint NOT NULL REFERENCES dialogs ON DELETE CASCADE,
    text        text NOT NULL,
    happened_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON events (dialog_id, id);
