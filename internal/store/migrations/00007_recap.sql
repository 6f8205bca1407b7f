-- +goose Up
-- What a session does from a time on, and all that it had spent by then.
CREATE TABLE marks (
    session    TEXT NOT NULL,
    at         BIGINT NOT NULL,
    state      TEXT NOT NULL,
    cause      TEXT NOT NULL,
    tokens     BIGINT NOT NULL,
    cost       BIGINT NOT NULL,
    tool_calls BIGINT NOT NULL,
    PRIMARY KEY (session, at)
) /* WITHOUT ROWID */;

-- The latest word on each usage limit of each account.
CREATE TABLE plan_windows (
    account TEXT NOT NULL,
    name    TEXT NOT NULL,
    record  TEXT NOT NULL,
    PRIMARY KEY (account, name)
);

-- A session at work is written often, and is found by sessions_unsettled.
DROP INDEX sessions_by_update;
CREATE INDEX sessions_by_update ON sessions (updated_at) WHERE NOT (busy OR paused);
CREATE INDEX sessions_of_reviews ON sessions (review) WHERE review <> '';

-- Only the messages that a report lists have this: no continue, and no work for a review.
ALTER TABLE messages ADD COLUMN reported_at BIGINT;
CREATE INDEX messages_reported ON messages (reported_at, outcome) WHERE reported_at IS NOT NULL;
