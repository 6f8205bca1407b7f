-- +goose Up
CREATE TABLE schedules (
    name     TEXT PRIMARY KEY,
    revision BIGINT NOT NULL,
    record   TEXT NOT NULL
);

-- What each run sends. It may be large and never changes, so it is apart from the record.
CREATE TABLE schedule_requests (
    schedule TEXT PRIMARY KEY REFERENCES schedules (name) ON DELETE CASCADE,
    record   TEXT NOT NULL
);
