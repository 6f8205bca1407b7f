-- +goose Up
-- The channels that the config names. What was written before since is not for us.
CREATE TABLE chat_channels (
    id    BIGINT PRIMARY KEY,
    since BIGINT NOT NULL
);

-- Channels and threads, with the last message heard and the last posted in each.
CREATE TABLE chat_places (
    id      BIGINT PRIMARY KEY,
    parent  BIGINT NOT NULL,
    session TEXT NOT NULL,
    heard   BIGINT NOT NULL,
    posted  BIGINT NOT NULL
);
CREATE INDEX chat_places_by_session ON chat_places (session);

-- The messages that were acted on, each written in the commit of its action.
CREATE TABLE chat_receipts (message BIGINT PRIMARY KEY);

-- What is owed. A row goes once Discord has it.
CREATE TABLE chat_posts (
    seq    BIGINT PRIMARY KEY,
    place  BIGINT NOT NULL,
    record TEXT NOT NULL
);
CREATE INDEX chat_posts_by_place ON chat_posts (place, seq);

-- Where approvals are shown. post is 0 while that is owed.
CREATE TABLE chat_asks (
    approval TEXT NOT NULL,
    place    BIGINT NOT NULL,
    post     BIGINT NOT NULL,
    PRIMARY KEY (approval, place)
);
CREATE INDEX chat_asks_by_place ON chat_asks (place, post);
