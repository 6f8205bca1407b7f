-- A host of a fleet sends a whole commit at once, so PostgreSQL itself must check what the host took for
-- granted, and number the events. On one machine the table is empty. See migrate.go for the POSTGRES marks.

-- +goose Up

-- What a host has spent of a day that has no budget, until it adds that to account_days.
CREATE TABLE host_days (
    host    TEXT NOT NULL,
    day     TEXT NOT NULL,
    account TEXT NOT NULL,
    record  TEXT NOT NULL,
    PRIMARY KEY (host, day, account)
);

-- +goose StatementBegin
SELECT 1;
/* POSTGRES

-- This goes up with each change to holds, settings, tokens or hosts, of which every host keeps a copy.
CREATE TABLE shared (version bigint NOT NULL);
INSERT INTO shared (version) VALUES (1);

-- It takes over from the journal's row, whose lock every commit would need.
CREATE SEQUENCE event_numbers MINVALUE 0;
SELECT setval('event_numbers', last_seq) FROM journal;

-- The last two arguments are an audit.Draft, or empty for an event that no trail keeps.
CREATE FUNCTION append_event(name text, of_message text, event text, covered text, draft text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    number   bigint := nextval('event_numbers');
    place    bigint;
    previous text;
    digest   text;
BEGIN
    INSERT INTO events (seq, session, message, record) VALUES (number, name, of_message, event);
    IF draft <> '' THEN
        SELECT seq + 1, hash INTO place, previous FROM trail WHERE session = name ORDER BY seq DESC LIMIT 1;
        place := coalesce(place, 1);
        previous := coalesce(previous, repeat('0', 64));
        digest := encode(sha256(convert_to(format(covered, number, place, previous), 'UTF8')), 'hex');
        INSERT INTO trail (session, seq, hash, line) VALUES (name, place, digest, format(draft, number, place, previous, digest));
    END IF;
END $$;

-- Numbers are not drawn in the order of their commits. This returns the last one, once every transaction
-- that may have drawn one has ended. Each of those has a lock on the sequence, which keeps nobody out.
CREATE FUNCTION settled_event() RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    drawn   bigint := (SELECT last_value FROM event_numbers);
    drawers text[];
BEGIN
    LOOP
        drawers := ARRAY(SELECT virtualtransaction FROM pg_locks
            WHERE relation = 'event_numbers'::regclass AND mode = 'RowExclusiveLock' AND pid <> pg_backend_pid()
                AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
                AND (drawers IS NULL OR virtualtransaction = ANY (drawers)));
        IF drawers = '{}' THEN
            RETURN drawn;
        END IF;
        PERFORM pg_sleep(0.001);
    END LOOP;
END $$;

CREATE FUNCTION expect(holds boolean, code text, complaint text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF holds IS NOT TRUE THEN
        RAISE EXCEPTION USING ERRCODE = code, MESSAGE = complaint;
    END IF;
END $$;

CREATE FUNCTION spend_plus(spent jsonb, more jsonb) RETURNS jsonb IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
    IF spent IS NULL OR more IS NULL THEN
        RETURN coalesce(spent, more);
    ELSIF jsonb_typeof(more) = 'number' THEN
        RETURN to_jsonb(spent::numeric + more::numeric);
    END IF;
    RETURN spent || (SELECT coalesce(jsonb_object_agg(key, spend_plus(spent -> key, value)), '{}') FROM jsonb_each(more));
END $$;

CREATE AGGREGATE spend_sum(jsonb) (SFUNC = spend_plus, STYPE = jsonb);

CREATE FUNCTION spend_reaches(spent jsonb, limits jsonb) RETURNS boolean IMMUTABLE LANGUAGE plpgsql AS $$
BEGIN
    IF jsonb_typeof(limits) = 'number' THEN
        RETURN coalesce(spent::numeric, 0) >= limits::numeric;
    END IF;
    RETURN EXISTS (SELECT FROM jsonb_each(limits) WHERE spend_reaches(spent -> key, value));
END $$;

POSTGRES */
SELECT 1;
-- +goose StatementEnd
