-- +goose Up

-- What triage has made of each mail. The mailbox belongs to the installation, and whoever has the
-- capability sees it all. The key is a digest of the account and the mail's header, so it follows
-- the mail from folder to folder.
CREATE TABLE mail_verdicts (
    key          text PRIMARY KEY,
    needs_answer boolean NOT NULL,
    urgent       boolean NOT NULL,
    summary      text NOT NULL
);
