-- +goose Up

-- The needs that a person has taken off the report, each by a digest of what it said.
CREATE TABLE dismissals (
    digest TEXT PRIMARY KEY
);

-- The ids of pruned messages and reviews that are short enough to be the start of another's.
CREATE TABLE pruned_ids (
    id TEXT PRIMARY KEY
);

-- The budgets that the sessions of a task or of a batch share, with what they have spent.
CREATE TABLE totals (
    scope  TEXT NOT NULL,
    name   TEXT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (scope, name)
);
