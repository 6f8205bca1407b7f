-- +goose Up

-- An issue that was taken. Its row outlasts its task, so that pruning that does not make the issue new.
CREATE TABLE issues (
    -- The address of its repository's page, then # and its number.
    name   TEXT PRIMARY KEY,
    -- An issue is open until drover has nothing more to do for it.
    open   BOOLEAN NOT NULL,
    record TEXT NOT NULL,
    host   TEXT NOT NULL
);
CREATE INDEX issues_open ON issues (name) WHERE open;
