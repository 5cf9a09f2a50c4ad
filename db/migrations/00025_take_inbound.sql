-- +goose Up

-- Finishes a waiting message, and keeps only its key. It fails if another dialog has taken the message, so that a
-- commit which is sent along with it does not happen.
-- +goose StatementBegin
CREATE FUNCTION take_inbound(message_id bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE inbox SET lane = 'done', message = '{}', prepared = '{}' WHERE id = message_id AND lane <> 'done';
    IF NOT FOUND THEN
        RAISE 'another dialog has taken the message';
    END IF;
END
$$;
-- +goose StatementEnd
