-- +goose Up

-- The calendar sources besides the configured one. They belong to the installation, and whoever
-- has the capability sees them all. The address and the login are sealed.
CREATE TABLE calendar_sources (
    name   text PRIMARY KEY,
    sealed bytea NOT NULL
);
