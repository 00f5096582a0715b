package store

// measurementTables is the migration to version 1. Times are nanoseconds since
// 1970. The key that makes a record unique also orders records by age, so that
// new ones land together on few pages. The tally spares every write a count of
// the whole table.
const measurementTables = `
CREATE TABLE machines (
	id      TEXT PRIMARY KEY,
	at      INTEGER NOT NULL,
	profile TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE records (
	id       INTEGER PRIMARY KEY,
	machine  TEXT NOT NULL,
	platform TEXT NOT NULL,
	kind     TEXT NOT NULL,
	subject  TEXT NOT NULL,
	name     TEXT NOT NULL,
	origin   TEXT NOT NULL,
	at       INTEGER NOT NULL,
	labels   TEXT NOT NULL,
	numbers  TEXT NOT NULL,
	digest   INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX records_by_age ON records (origin, at, digest);
CREATE INDEX records_by_kind ON records (machine, platform, kind, origin, at);
CREATE INDEX records_by_subject ON records (machine, platform, subject, at);

CREATE TABLE tally (records INTEGER NOT NULL) STRICT;
INSERT INTO tally VALUES (0);
CREATE TRIGGER record_added AFTER INSERT ON records BEGIN UPDATE tally SET records = records + 1; END;
CREATE TRIGGER record_removed AFTER DELETE ON records BEGIN UPDATE tally SET records = records - 1; END;
`

// pilotTables is the migration to version 2. One row of decisions stands for a run of holds with the same cause.
const pilotTables = `
CREATE TABLE pilots (
	job    TEXT PRIMARY KEY,
	name   TEXT NOT NULL,
	engine TEXT NOT NULL,
	at     INTEGER NOT NULL,
	memory TEXT NOT NULL
) STRICT;

CREATE TABLE decisions (
	job      TEXT NOT NULL,
	number   INTEGER NOT NULL,
	first    INTEGER NOT NULL,
	last     INTEGER NOT NULL,
	count    INTEGER NOT NULL,
	action   TEXT NOT NULL,
	cause    TEXT NOT NULL,
	reason   TEXT NOT NULL,
	evidence TEXT NOT NULL,
	PRIMARY KEY (job, number)
) STRICT;
`

// serviceTables is the migration to version 3. An optimization is numbered anew each time that it is saved.
const serviceTables = `
CREATE TABLE documents (
	kind TEXT NOT NULL,
	name TEXT NOT NULL,
	at   INTEGER NOT NULL,
	text BLOB NOT NULL,
	PRIMARY KEY (kind, name)
) STRICT;

CREATE TABLE optimizations (
	number  INTEGER PRIMARY KEY,
	id      TEXT NOT NULL UNIQUE,
	open    INTEGER NOT NULL,
	summary TEXT NOT NULL,
	body    BLOB NOT NULL
) STRICT;
CREATE INDEX open_optimizations ON optimizations (number) WHERE open;
`

// reportTables is the migration to version 4.
const reportTables = `
CREATE TABLE reports (
	id      INTEGER PRIMARY KEY AUTOINCREMENT,
	at      INTEGER NOT NULL,
	summary TEXT NOT NULL,
	body    BLOB NOT NULL
) STRICT;
`
