-- +goose Up

-- Both are made again below, which indexes all that is already stored.
DROP INDEX messages_words;
ALTER TABLE memories DROP words;
DROP FUNCTION search_query(text);
DROP FUNCTION search_vector(text);
DROP FUNCTION search_words(text);

-- Stems English and Russian as the configuration "russian" does, but keeps their stop words.
CREATE TEXT SEARCH DICTIONARY every_english_word (TEMPLATE = snowball, LANGUAGE = english);
CREATE TEXT SEARCH DICTIONARY every_russian_word (TEMPLATE = snowball, LANGUAGE = russian);
CREATE TEXT SEARCH CONFIGURATION every_word (COPY = russian);
ALTER TEXT SEARCH CONFIGURATION every_word ALTER MAPPING REPLACE english_stem WITH every_english_word;
ALTER TEXT SEARCH CONFIGURATION every_word ALTER MAPPING REPLACE russian_stem WITH every_russian_word;

-- What match.Fold does to letters, for the indexes, which cannot call it. A test holds the two equal
-- on every character. Only "й" is kept here, because the stemmer needs it.
-- +goose StatementBegin
CREATE FUNCTION search_fold(body text) RETURNS text LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN CASE WHEN octet_length(body) = length(body) THEN lower(body) ELSE normalize(
    replace(replace(replace(replace(translate(regexp_replace(replace(lower(normalize(body, NFKD)), U&'\0438\0306', 'й'),
        '[\u00ad\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0610-\u061a\u061c\u0640\u064b-\u065f\u0670\u06d6-\u06ed'
        '\u093c\u1ab0-\u1aff\u1dc0-\u1dff\u200b-\u200f\u202a-\u202e\u2060-\u2069\u20d0-\u20ff\ufe00-\ufe0f\ufe20-\ufe2f\ufeff]+', '', 'g'),
        U&'øłđðħıς\05da\05dd\05df\05e3\05e5\0649\06cc\06a9\0629\0671\02bc\02bb',
        U&'olddhiσ\05db\05de\05e0\05e4\05e6\064a\064a\0643\0647\0627'''''),
        'ß', 'ss'), 'æ', 'ae'), 'œ', 'oe'), 'þ', 'th'), NFC) END;
-- +goose StatementEnd

-- Matches a run of letters in which a word can begin or end anywhere: Hebrew, Arabic, the scripts of
-- India, Thai, Lao, Tibetan, Burmese, Ethiopic and Khmer. Such a run is indexed by its triples.
CREATE FUNCTION search_run_pattern() RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN '[\u05d0-\u05f2\u0620-\u064a\u066e-\u06d3\u06d5\u0900-\u0963\u0970-\u0eff\u0f40-\u0fbc\u1000-\u1049\u1050-\u109f\u1200-\u135a\u1780-\u17d3]+';

-- The three letters from each place in each run of a folded text, and fewer at a run's end.
-- +goose StatementBegin
CREATE FUNCTION search_triples(folded text) RETURNS TABLE (run text, triple text) LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT run[1], (regexp_matches(substr(run[1], start), '.{1,3}', 'g'))[1]
    FROM regexp_matches(folded, search_run_pattern(), 'g') AS run, generate_series(1, 3) AS start;
END;
-- +goose StatementEnd

-- Prepares the rest of a folded text for PostgreSQL's parser, which would keep a path or an address as one
-- word, and is very slow on a long one. In Chinese, Japanese and Korean each character becomes a word, and so does each pair.
-- +goose StatementBegin
CREATE FUNCTION search_words(folded text) RETURNS text LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN regexp_replace(regexp_replace(regexp_replace(regexp_replace(folded, search_run_pattern(), ' ', 'g'),
    '[-_./:@<&~+\u3001-\u3004\u3008-\u3020\u30fb]+', ' ', 'g'),
    '[\u3005\u3041-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff]+', ' \& ', 'g'),
    '[\u3005\u3041-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff]', '\& \& \&', 'g');
-- +goose StatementEnd

-- The cuts here and in search_vector keep a vector below PostgreSQL's limit, so that storing a text never fails.
-- +goose StatementBegin
CREATE FUNCTION search_triple_vector(folded text) RETURNS tsvector LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN array_to_tsvector(ARRAY(SELECT DISTINCT triple FROM search_triples(folded) LIMIT 40000));
-- +goose StatementEnd

-- The cost has the planner use the index rather than parse messages. It would be lost if the function
-- were inlined, which a SET prevents. A text is folded in pieces, because the time to normalize a
-- run of marks grows with the square of its length.
-- +goose StatementBegin
CREATE FUNCTION search_vector(body text) RETURNS tsvector LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
COST 100000 SET search_path = pg_catalog
RETURN (
    SELECT strip(to_tsvector('every_word', CASE WHEN octet_length(words) > 640000 THEN left(words, 160000) ELSE words END))
        || CASE WHEN folded ~ search_run_pattern() THEN search_triple_vector(folded) ELSE '' END
    FROM (
        SELECT left(string_agg(search_fold(substr(body, start, 1024)), '' ORDER BY start), 262144) AS folded
        FROM generate_series(1, least(length(body) + 1, 262144), 1024) AS start
    ) AS pieces, LATERAL (SELECT left(search_words(folded), 262144) AS words OFFSET 0) AS once
);
-- +goose StatementEnd

-- Folds a query, and takes off the Korean, Arabic and Hebrew particles that the text may not share.
-- What remains of a word is still found inside the whole.
-- +goose StatementBegin
CREATE FUNCTION search_fold_query(words text) RETURNS text LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN regexp_replace(search_fold(words),
    '(?<=[\uac00-\ud7a3]{2})(에서|에게|으로|까지|부터|[은는이가을를에의도와과로])\M'
    '|\m([\u0648\u0628\u0641\u0643]?\u0627\u0644|\u0644\u0644)(?=[\u0620-\u064a]{3})|\m\u05d5?\u05d4(?=[\u05d0-\u05ea]{3})', '', 'g');
-- +goose StatementEnd

-- The parts of a query, each in the syntax of tsquery. A character that is part of a pair is left out,
-- since it would only slow the search. Where spaces separate words, a word's triples are one part.
-- +goose StatementBegin
CREATE FUNCTION search_terms(config regconfig, words text) RETURNS text[] LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN ARRAY(
    SELECT quote_literal(lexeme) FROM unnest(tsvector_to_array(to_tsvector(config, regexp_replace(search_words(search_fold_query(words)),
        '(?<![\u3041-\ud7a3])([\u3041-\ud7a3] ){1,2}(?=[\u3041-\ud7a3]{2})|(?<=[\u3041-\ud7a3]{2})( [\u3041-\ud7a3]){2}(?![\u3041-\ud7a3])',
        ' ', 'g')))) AS lexeme
    UNION ALL
    SELECT string_agg(quote_literal(triple) || CASE WHEN length(run) < 3 THEN ':*' ELSE '' END, ' & ')
    FROM search_triples(search_fold_query(words)) WHERE length(triple) = least(length(run), 3)
    GROUP BY CASE WHEN run ~ '^[\u0e00-\u109f\u1780-\u17d3]' THEN triple ELSE run END
);
-- +goose StatementEnd

-- Joins a query's words with an operator, "&" or "|". Stop words count only if there are no others.
-- +goose StatementBegin
CREATE FUNCTION search_query(words text, operator text DEFAULT '&') RETURNS tsquery LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN array_to_string(coalesce(nullif(search_terms('russian', words), '{}'), search_terms('every_word', words)), ' ' || operator || ' ')::tsquery;
-- +goose StatementEnd

-- Every search reads the pending list, so that is kept short.
CREATE INDEX messages_words ON messages USING gin (search_vector(text)) WITH (gin_pending_list_limit = 256)
WHERE role IN ('user', 'assistant');

ALTER TABLE memories ADD words tsvector NOT NULL GENERATED ALWAYS AS (search_vector(text)) STORED;
CREATE INDEX ON memories USING gin (words) WITH (fastupdate = off);
