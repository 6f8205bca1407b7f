-- +goose Up

-- A task is a session with a worktree. One from before this table gets its row when its host starts.
CREATE TABLE tasks (
    name       TEXT PRIMARY KEY,
    -- A task is open until drover has nothing more to do for it.
    open       BOOLEAN NOT NULL,
    updated_at BIGINT NOT NULL,
    record     TEXT NOT NULL,
    host       TEXT NOT NULL
);
CREATE INDEX tasks_by_update ON tasks (updated_at);
CREATE INDEX tasks_open ON tasks (name) WHERE open;
