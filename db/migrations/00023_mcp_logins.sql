-- +goose Up

-- An OAuth sign-in, encrypted. It holds only for the address that it was made for.
CREATE TABLE mcp_logins (
    name   text PRIMARY KEY,
    url    bytea NOT NULL,
    sealed bytea NOT NULL
);
