-- +goose Up
CREATE TABLE reviews (
    id         TEXT PRIMARY KEY,
    open       BOOLEAN NOT NULL,
    updated_at BIGINT NOT NULL,
    record     TEXT NOT NULL
);
CREATE INDEX reviews_by_update ON reviews (updated_at);
CREATE INDEX reviews_open ON reviews (id) WHERE open;

-- Sessions add to this with every model call, so it is apart from the large record.
CREATE TABLE review_spends (
    review TEXT PRIMARY KEY,
    record TEXT NOT NULL
);

-- The review that a session works for, if any.
ALTER TABLE sessions ADD COLUMN review TEXT NOT NULL DEFAULT '';
