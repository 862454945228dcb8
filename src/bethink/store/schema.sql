-- Catalog format 1. Only INTEGER, REAL, TEXT and BLOB are used, so that each store can map them.
-- Times are seconds since 1970. A class is 0 (public), 1 (private) or 2 (secret). Paths are the file system's bytes.

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

-- Ids come from here and are never reused, so an index cannot mistake a new row for a deleted one.
CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL);

-- The token tells this history from another with the same numbers, such as a restored copy's.
CREATE TABLE changes (
    number INTEGER PRIMARY KEY,
    token TEXT NOT NULL,
    action TEXT NOT NULL,
    passage_ids BLOB NOT NULL
);

CREATE TABLE collections (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    machine TEXT NOT NULL,
    root BLOB NOT NULL,
    root_identity TEXT NOT NULL,
    class INTEGER NOT NULL,
    untrusted INTEGER NOT NULL,
    include TEXT NOT NULL,
    exclude TEXT NOT NULL,
    synced_at REAL,
    UNIQUE (machine, name)
);

-- One row a file, however many collections hold it. Its labels are the floor for its passages.
CREATE TABLE sources (
    id INTEGER PRIMARY KEY,
    machine TEXT NOT NULL,
    path BLOB NOT NULL,
    stem TEXT NOT NULL,
    kind TEXT NOT NULL,
    type TEXT NOT NULL,
    signature TEXT NOT NULL,
    content_hash BLOB,
    fingerprint TEXT NOT NULL,
    problem TEXT,
    resume_at TEXT,
    class INTEGER NOT NULL,
    untrusted INTEGER NOT NULL,
    UNIQUE (machine, path)
);
CREATE INDEX sources_by_stem ON sources (stem);

CREATE TABLE members (
    collection_id INTEGER NOT NULL,
    source_id INTEGER NOT NULL,
    PRIMARY KEY (collection_id, source_id)
);
CREATE INDEX members_by_source ON members (source_id);

CREATE TABLE texts (hash BLOB PRIMARY KEY, body TEXT NOT NULL);

-- class and untrusted are the passage's own labels joined with its source's.
CREATE TABLE passages (
    id INTEGER PRIMARY KEY,
    public_id TEXT NOT NULL UNIQUE,
    text_hash BLOB NOT NULL,
    vector_key BLOB,
    length INTEGER NOT NULL,
    thread INTEGER,
    kind TEXT NOT NULL,
    context TEXT NOT NULL,
    aliases TEXT NOT NULL,
    who TEXT,
    source_id INTEGER,
    session_id INTEGER,
    type TEXT NOT NULL,
    position INTEGER NOT NULL,
    created_at REAL NOT NULL,
    class INTEGER NOT NULL,
    untrusted INTEGER NOT NULL,
    own_class INTEGER NOT NULL,
    own_untrusted INTEGER NOT NULL,
    heading TEXT,
    first_line INTEGER,
    last_line INTEGER,
    start_byte INTEGER,
    end_byte INTEGER,
    page INTEGER,
    paragraph INTEGER,
    tags TEXT NOT NULL,
    project TEXT,
    role TEXT,
    epoch INTEGER,
    record INTEGER,
    ref TEXT,
    pinned INTEGER NOT NULL,
    importance REAL
);
CREATE INDEX passages_by_thread ON passages (thread, position);
CREATE INDEX passages_by_source ON passages (source_id);
CREATE INDEX passages_by_text ON passages (text_hash);
CREATE INDEX passages_by_time ON passages (created_at);
CREATE INDEX passages_secret ON passages (class) WHERE class = 2;

-- Little-endian float16. The key starts with the text's hash, and ends with that of what is embedded with it.
CREATE TABLE vectors (
    vector_key BLOB NOT NULL,
    model TEXT NOT NULL,
    vector BLOB NOT NULL,
    PRIMARY KEY (vector_key, model)
);

-- Passages that lack a vector of the model named in settings.
CREATE TABLE embedding_queue (passage_id INTEGER PRIMARY KEY, created_at REAL NOT NULL, claims INTEGER NOT NULL);
CREATE INDEX embedding_queue_order ON embedding_queue (claims, created_at DESC);

-- Texts that lost a passage. They stay until the sync ends, since moved text turns up again elsewhere.
CREATE TABLE released_texts (hash BLOB PRIMARY KEY);

CREATE TABLE forgotten (public_id TEXT PRIMARY KEY);

-- Sessions.

-- scope is empty for a harness's real sessions. It names a log whose sessions must not mix with those.
-- A session takes on every rise of its parent's label up to the time inherits_until.
CREATE TABLE sessions (
    id INTEGER PRIMARY KEY,
    harness TEXT NOT NULL,
    name TEXT NOT NULL,
    scope TEXT NOT NULL,
    parent_id INTEGER,
    is_subagent INTEGER NOT NULL DEFAULT 0,
    inherits_until REAL,
    epoch INTEGER NOT NULL DEFAULT 0,
    title TEXT NOT NULL DEFAULT '',
    folder TEXT NOT NULL DEFAULT '',
    UNIQUE (harness, name, scope)
);
CREATE INDEX sessions_by_parent ON sessions (parent_id);
CREATE INDEX sessions_by_name ON sessions (name);

-- A session's label is the join of its rises. No row here is ever changed or deleted.
CREATE TABLE session_rises (
    session_id INTEGER NOT NULL,
    risen_at REAL NOT NULL,
    class INTEGER NOT NULL,
    untrusted INTEGER NOT NULL,
    cause TEXT NOT NULL,
    in_own_log INTEGER NOT NULL
);
CREATE INDEX session_rises_by_session ON session_rises (session_id);

-- A log that repeats turns which are stored as another's. It is read again if that other is removed.
CREATE TABLE repeated_logs (holder_id INTEGER NOT NULL, source_id INTEGER NOT NULL, PRIMARY KEY (holder_id, source_id));

-- Memory.

-- Identity entries and notes are passages without a source. A note's position is its place in notes.md.
CREATE INDEX passages_identity ON passages (ref, position) WHERE kind = 'identity';
CREATE INDEX passages_notes_by_session ON passages (session_id) WHERE kind = 'note';

-- How each Markdown file was last seen or left on a machine. For notes.md, position is that of the last note written.
CREATE TABLE memory_files (
    machine TEXT NOT NULL,
    name TEXT NOT NULL,
    signature TEXT NOT NULL,
    size INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    position INTEGER NOT NULL,
    PRIMARY KEY (machine, name)
);

-- What an editor holds if it opened an identity file at a revision: its entries' ids, as JSON.
CREATE TABLE identity_revisions (
    name TEXT NOT NULL,
    revision INTEGER NOT NULL,
    entry_ids TEXT NOT NULL,
    PRIMARY KEY (name, revision)
);

CREATE TABLE history (id INTEGER PRIMARY KEY, undone_by INTEGER, change TEXT NOT NULL);

-- Files that a labelled session wrote, until the owner approves them. The hash finds their copies.
CREATE TABLE written_files (
    machine TEXT NOT NULL,
    path BLOB NOT NULL,
    content_hash BLOB,
    session_id INTEGER NOT NULL,
    written_at REAL NOT NULL,
    class INTEGER NOT NULL,
    untrusted INTEGER NOT NULL,
    PRIMARY KEY (machine, path)
);

-- Where a live session's logs are, and how far each has been searched for labels.
CREATE TABLE session_logs (
    session_id INTEGER NOT NULL,
    machine TEXT NOT NULL,
    path BLOB NOT NULL,
    resume_at TEXT NOT NULL,
    PRIMARY KEY (session_id, machine, path)
);

-- Forgotten text that is hidden but not yet purged. traces is emptied before the last step, and the row goes after it.
CREATE TABLE purges (id INTEGER PRIMARY KEY, traces TEXT);

-- Hooks.

-- Sessions that a harness has reported. known_epoch is the epoch as hooks last saw it, which its log may have passed.
-- told lists the events that have told of the latest compaction, until the next prompt.
CREATE TABLE live_sessions (
    session_id INTEGER PRIMARY KEY,
    known_epoch INTEGER NOT NULL,
    told TEXT NOT NULL,
    lacks_identity INTEGER NOT NULL
);

-- When a session's latest reported epoch began.
CREATE TABLE epoch_starts (session_id INTEGER PRIMARY KEY, started_at REAL NOT NULL);

-- What a session has been given unasked.
CREATE TABLE given (
    session_id INTEGER NOT NULL,
    epoch INTEGER NOT NULL,
    public_id TEXT NOT NULL,
    PRIMARY KEY (session_id, epoch, public_id)
);

-- Recent calls of bethink's own tools, by the id that the harness also passes to the MCP server.
CREATE TABLE tool_calls (
    harness TEXT NOT NULL,
    call_id TEXT NOT NULL,
    session_id INTEGER NOT NULL,
    made_at REAL NOT NULL,
    PRIMARY KEY (harness, call_id)
);
