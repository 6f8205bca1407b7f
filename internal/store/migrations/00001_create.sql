-- Both SQLite and PostgreSQL must accept every statement in this folder.
-- Columns hold what queries need, and a JSON record holds the rest.
-- Times are Unix microseconds. The comments that name ROWID are for SQLite: see migrate.go.

-- +goose Up
CREATE TABLE sessions (
    name       TEXT PRIMARY KEY,
    busy       BOOLEAN NOT NULL,
    paused     BOOLEAN NOT NULL,
    continues  INTEGER NOT NULL,
    updated_at BIGINT NOT NULL,
    record     TEXT NOT NULL
);
CREATE INDEX sessions_by_update ON sessions (updated_at);
CREATE INDEX sessions_unsettled ON sessions (name) WHERE busy OR paused;
CREATE INDEX sessions_with_continues ON sessions (name) WHERE continues > 0;

-- A message that admission turned away may name a session that was never opened.
CREATE TABLE messages (
    id         TEXT PRIMARY KEY,
    session    TEXT NOT NULL,
    position   BIGINT NOT NULL,
    outcome    TEXT,
    created_at BIGINT NOT NULL,
    record     TEXT NOT NULL
);
CREATE INDEX messages_by_session ON messages (session, created_at);
CREATE INDEX messages_open ON messages (session, position) WHERE outcome IS NULL;

-- A prompt is bytes because PostgreSQL's text cannot hold NUL.
CREATE TABLE contents (
    message TEXT PRIMARY KEY REFERENCES messages (id),
    digest  TEXT NOT NULL,
    prompt  BYTEA NOT NULL
);

CREATE TABLE attachments (
    message    TEXT NOT NULL REFERENCES contents (message),
    ordinal    INTEGER NOT NULL,
    name       TEXT NOT NULL,
    media_type TEXT NOT NULL,
    data       BYTEA NOT NULL,
    PRIMARY KEY (message, ordinal)
);

CREATE TABLE holds (
    account TEXT PRIMARY KEY,
    record  TEXT NOT NULL
);

CREATE TABLE settings (
    name   TEXT PRIMARY KEY,
    record TEXT NOT NULL
);

CREATE TABLE events (
    seq     BIGINT /* ROWID */ PRIMARY KEY,
    session TEXT NOT NULL,
    message TEXT NOT NULL,
    record  TEXT NOT NULL
);
CREATE INDEX events_by_session ON events (session, seq);
CREATE INDEX events_by_message ON events (message, seq);

-- Events are numbered from this row, whose lock is held until the commit. Their
-- numbers therefore follow commit order, which a sequence's would not.
CREATE TABLE journal (last_seq BIGINT NOT NULL);
INSERT INTO journal (last_seq) VALUES (0);
