-- +goose Up

-- How often the work has failed since its last commit. While it waits for its next try, it has no
-- holder, and `since` is the time of that try.
ALTER TABLE claims ADD COLUMN failures integer NOT NULL DEFAULT 0;

DROP FUNCTION jobs_due;

-- Notes that there is work, and returns its claim if that has thereby become the taker's.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION take_claim(of_kind text, of_key bigint, taker bigint, suspect integer)
RETURNS SETOF claims LANGUAGE plpgsql AS $$
DECLARE
    claim claims;
BEGIN
    INSERT INTO claims (kind, key, holder, fence) VALUES (of_kind, of_key, taker, nextval('fences'))
    ON CONFLICT (kind, key) DO UPDATE SET wakes = claims.wakes + 1 RETURNING * INTO claim;
    IF claim.wakes = 1 THEN
        RETURN NEXT claim;
    ELSIF NOT instance_alive(claim.holder) AND (claim.failures = 0 OR claim.since <= clock_timestamp()) THEN
        RETURN QUERY UPDATE claims SET holder = taker, fence = nextval('fences'), since = clock_timestamp(),
            deaths = deaths + (holder IS NOT NULL AND deaths < suspect)::integer
        WHERE kind = of_kind AND key = of_key RETURNING *;
    END IF;
END
$$;
-- +goose StatementEnd
