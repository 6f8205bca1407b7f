-- +goose Up
-- A row is one notification for one target. It has the target's name, and never
-- its address. Rows that have ended stay a while, to show and to keep repeats out.
CREATE TABLE outbox (
    target     TEXT NOT NULL,
    id         TEXT NOT NULL,
    seq        BIGINT NOT NULL,
    state      TEXT NOT NULL,
    tries      INTEGER NOT NULL,
    next_try   BIGINT,
    error      TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    ended_at   BIGINT,
    record     TEXT NOT NULL,
    PRIMARY KEY (target, id)
);
CREATE INDEX outbox_in_order ON outbox (seq);
CREATE INDEX outbox_pending ON outbox (target, seq) WHERE state = 'pending';
