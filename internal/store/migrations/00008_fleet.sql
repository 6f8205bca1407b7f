-- On one machine these columns are empty, and so are the tables.

-- +goose Up
ALTER TABLE sessions ADD COLUMN host TEXT NOT NULL DEFAULT '';
ALTER TABLE reviews ADD COLUMN host TEXT NOT NULL DEFAULT '';

-- fence counts a host's terms. Only the latest may write, and only until it is away.
-- instance tells its daemon from another of that name. turn is the last that it committed.
CREATE TABLE hosts (
    name        TEXT PRIMARY KEY,
    fence       BIGINT NOT NULL,
    instance    TEXT NOT NULL,
    away        BOOLEAN NOT NULL,
    draining    BOOLEAN NOT NULL,
    retired     BOOLEAN NOT NULL,
    seen_at     BIGINT NOT NULL,
    lease_until BIGINT NOT NULL,
    turn        BIGINT NOT NULL,
    load        TEXT NOT NULL,
    record      TEXT NOT NULL
);

-- The sessions that want a turn and have no host, with what they need of one.
CREATE TABLE placements (
    session TEXT PRIMARY KEY,
    since   BIGINT NOT NULL,
    record  TEXT NOT NULL
);
CREATE INDEX placements_by_age ON placements (since, session);

-- The sessions that may wait for a message to end, perhaps on another host.
CREATE TABLE followers (
    message TEXT NOT NULL,
    session TEXT NOT NULL,
    PRIMARY KEY (message, session)
);

-- Requests on their way to one term of the host that must serve them.
CREATE TABLE orders (
    id         TEXT PRIMARY KEY,
    host       TEXT NOT NULL,
    fence      BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    request    BYTEA NOT NULL,
    reply      BYTEA
);

-- What one host does for all, for as long as its term lasts.
CREATE TABLE duties (
    name  TEXT PRIMARY KEY,
    host  TEXT NOT NULL,
    fence BIGINT NOT NULL
);

-- The keys that sign tokens and receipts, as PEM.
CREATE TABLE signing_keys (
    purpose TEXT PRIMARY KEY,
    pem     TEXT NOT NULL
);
