-- name: EnsureOwner :exec
INSERT INTO people (is_owner) SELECT true WHERE NOT EXISTS (SELECT FROM people WHERE is_owner)
ON CONFLICT DO NOTHING;

-- name: GetOwner :one
SELECT * FROM people WHERE is_owner;

-- name: LockOwner :one
-- Changes to who is let in take turns on this row.
SELECT * FROM people WHERE is_owner FOR NO KEY UPDATE;

-- name: GetPerson :one
SELECT * FROM people WHERE id = $1;

-- name: CreateMember :one
INSERT INTO people DEFAULT VALUES RETURNING id;

-- name: DescribePerson :exec
UPDATE people SET name = $2, language = CASE WHEN language_chosen THEN language ELSE $3 END WHERE id = $1;

-- name: SetLanguage :exec
UPDATE people SET language = $2, language_chosen = $3 WHERE id = $1;

-- name: SetVoiceReplies :exec
UPDATE people SET voice_replies = $2 WHERE id = $1;

-- name: SetSpeechLanguage :exec
UPDATE people SET speech_language = $2 WHERE id = $1;

-- name: SetTimezone :exec
UPDATE people SET timezone = $2 WHERE id = $1;

-- name: FindPerson :one
SELECT people.* FROM identities JOIN people ON people.id = identities.person_id
WHERE channel = $1 AND sender = $2 AND state = 'active';

-- name: GetIdentity :one
SELECT * FROM identities WHERE channel = $1 AND sender = $2;

-- name: ListIdentities :many
SELECT sqlc.embed(identities), sqlc.embed(people)
FROM identities JOIN people ON people.id = identities.person_id
ORDER BY people.id, channel, sender;

-- name: ListSenders :many
SELECT sender FROM identities WHERE channel = $1 AND state = 'active' ORDER BY sender;

-- name: OwnerIsPaired :one
SELECT EXISTS (SELECT FROM identities JOIN people ON people.id = person_id WHERE is_owner);

-- name: SaveIdentity :exec
INSERT INTO identities (channel, sender, person_id, origin, state) VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (channel, sender) DO UPDATE
SET person_id = excluded.person_id, origin = excluded.origin, state = excluded.state;

-- name: UnlistUnvouchedLinks :exec
-- A member's linked identities last only as long as one that the owner let in.
UPDATE identities SET state = 'unlisted'
WHERE origin = 'link' AND state = 'active' AND person_id NOT IN (
    SELECT id FROM people WHERE is_owner
    UNION SELECT person_id FROM identities WHERE origin <> 'link' AND state = 'active'
);

-- name: RemoveMember :exec
UPDATE identities SET state = 'removed' WHERE person_id = $1 AND state = 'active';

-- name: MergePeople :exec
SELECT merge_people(@kept::bigint, @merged::bigint);

-- name: CreateCode :exec
INSERT INTO codes (hash, person_id, expires_at) VALUES ($1, $2, $3);

-- name: FindCode :one
-- A code is worth no more than the person who asked for it.
SELECT codes.hash, codes.person_id FROM codes LEFT JOIN people ON people.id = codes.person_id
WHERE hash = ANY(@hashes::bytea[]) AND expires_at > now() AND (
    codes.person_id IS NULL OR people.is_owner
    OR EXISTS (SELECT FROM identities WHERE identities.person_id = people.id AND state = 'active')
);

-- name: UseCode :exec
-- The same person's other codes go with it.
WITH forgiven AS (DELETE FROM code_attempts WHERE channel = $2 AND sender = $3)
DELETE FROM codes WHERE codes.hash = $1 OR codes.person_id = (SELECT used.person_id FROM codes AS used WHERE used.hash = $1);

-- name: VoidCodes :exec
DELETE FROM codes WHERE person_id = @person_id::bigint;

-- name: CountCodeAttempt :one
INSERT INTO code_attempts (channel, sender) VALUES ($1, $2)
ON CONFLICT (channel, sender) DO UPDATE SET
    count = CASE WHEN code_attempts.since < now() - interval '1 hour' THEN 1 ELSE code_attempts.count + 1 END,
    since = CASE WHEN code_attempts.since < now() - interval '1 hour' THEN now() ELSE code_attempts.since END
RETURNING count;

-- name: NoteStranger :exec
-- Only a channel's latest hundred are kept.
WITH forgotten AS (
    DELETE FROM strangers AS old WHERE old.channel = $1 AND old.sender IN (
        SELECT s.sender FROM strangers AS s WHERE s.channel = $1 AND s.sender <> $2 ORDER BY s.seen_at DESC OFFSET 99
    )
)
INSERT INTO strangers (channel, sender, doubt) VALUES ($1, $2, $3)
ON CONFLICT (channel, sender) DO UPDATE SET doubt = excluded.doubt, seen_at = now();

-- name: ListStrangers :many
SELECT * FROM strangers AS s
WHERE doubt <> '' OR NOT EXISTS (
    SELECT FROM identities AS i WHERE (i.channel, i.sender) = (s.channel, s.sender) AND i.state = 'active'
)
ORDER BY seen_at DESC LIMIT 5;

-- name: PruneVisitors :exec
WITH
    c AS (DELETE FROM codes WHERE expires_at < now()),
    a AS (DELETE FROM code_attempts WHERE since < now() - interval '1 hour')
DELETE FROM strangers WHERE seen_at < now() - interval '7 days';
