-- +goose Up

-- A one-time sign-in link, or the session that it has been traded for.
CREATE TABLE console_tokens (
    hash       bytea PRIMARY KEY,
    person_id  bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    is_session boolean NOT NULL,
    expires_at timestamptz NOT NULL
);

-- A token is worth no more than its person.
CREATE VIEW valid_console_tokens AS
SELECT t.hash, t.person_id, t.is_session FROM console_tokens AS t JOIN people ON people.id = t.person_id
WHERE t.expires_at > now() AND (people.is_owner OR EXISTS (SELECT FROM identities AS i WHERE i.person_id = people.id AND i.state = 'active'));

-- Whoever held an account that is shut out may have signed in with it.
-- +goose StatementBegin
CREATE FUNCTION end_sessions() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM console_tokens WHERE person_id = OLD.person_id;
    RETURN NULL;
END $$;
-- +goose StatementEnd
CREATE TRIGGER shut_out AFTER UPDATE ON identities FOR EACH ROW
WHEN (OLD.state = 'active' AND NEW.state <> 'active') EXECUTE FUNCTION end_sessions();

-- Where its chat stood when a reply came, and the name of its file if it is one.
ALTER TABLE desk_replies
    ADD dialog_id bigint REFERENCES dialogs ON DELETE CASCADE,
    ADD head_id bigint NOT NULL DEFAULT 0,
    ADD file text NOT NULL DEFAULT '';
CREATE INDEX ON desk_replies (dialog_id, id);

-- An answer as far as it has come, for the clients of every instance.
CREATE UNLOGGED TABLE desk_drafts (
    chat_id  bigint PRIMARY KEY REFERENCES chats ON DELETE CASCADE,
    markdown text NOT NULL
);

-- A dialog's latest request to a model; see package agent/sent.
CREATE TABLE sent_requests (
    dialog_id bigint PRIMARY KEY REFERENCES dialogs ON DELETE CASCADE,
    head_id   bigint NOT NULL,
    opening   text NOT NULL,
    account   json NOT NULL,
    sent_at   timestamptz NOT NULL DEFAULT now()
);
-- Compressing it would delay the answer.
ALTER TABLE sent_requests ALTER opening SET STORAGE EXTERNAL;
