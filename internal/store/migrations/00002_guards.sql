-- +goose Up
-- A pending approval is also in its session's record, where the rules see it.
CREATE TABLE approvals (
    id       TEXT PRIMARY KEY,
    pending  BOOLEAN NOT NULL,
    asked_at BIGINT NOT NULL,
    record   TEXT NOT NULL
);
CREATE INDEX approvals_pending ON approvals (asked_at) WHERE pending;

-- What each account spent on each day, such as 2027-01-05, of the daemon's zone.
CREATE TABLE account_days (
    day     TEXT NOT NULL,
    account TEXT NOT NULL,
    record  TEXT NOT NULL,
    PRIMARY KEY (day, account)
) /* WITHOUT ROWID */;

CREATE TABLE tokens (
    id         TEXT PRIMARY KEY,
    created_at BIGINT NOT NULL,
    record     TEXT NOT NULL
);

-- Each session has one hash chain, and the daemon has that of the empty name.
-- A line is kept as it was hashed, so no later version can read it differently.
CREATE TABLE trail (
    session TEXT NOT NULL,
    seq     BIGINT NOT NULL,
    hash    TEXT NOT NULL,
    line    TEXT NOT NULL,
    PRIMARY KEY (session, seq)
);
