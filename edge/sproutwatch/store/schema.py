"""The database's tables. A released migration never changes: add another."""

from sqlite_utils import Database, Migrations

from sproutwatch.store.first_tables import convert_first_tables

migrations = Migrations("sproutwatch")

_FIRST_TABLES = """
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE frames (
    id INTEGER PRIMARY KEY, path TEXT NOT NULL, sha256 TEXT NOT NULL, size_bytes INTEGER NOT NULL,
    wall_s REAL NOT NULL, monotonic_s REAL NOT NULL, boot_id TEXT NOT NULL, synced INTEGER NOT NULL,
    late_s REAL NOT NULL, series TEXT NOT NULL, camera TEXT NOT NULL, pruned INTEGER NOT NULL
);
CREATE TABLE gaps (after_frame INTEGER NOT NULL, wall_s REAL NOT NULL, cause TEXT NOT NULL);
CREATE TABLE looks (
    run INTEGER NOT NULL, frame INTEGER NOT NULL, model TEXT NOT NULL, software TEXT NOT NULL,
    size_mm REAL NOT NULL, problem TEXT NOT NULL, PRIMARY KEY (run, frame)
);
CREATE TABLE sightings (
    run INTEGER NOT NULL, frame INTEGER NOT NULL, cell TEXT NOT NULL,
    x REAL NOT NULL, y REAL NOT NULL, radius_px REAL NOT NULL, zoom REAL NOT NULL,
    darkest REAL NOT NULL, brightest REAL NOT NULL, contrast REAL NOT NULL,
    sharpness REAL NOT NULL, patchiness REAL NOT NULL,
    too_small INTEGER NOT NULL, seeds BLOB NOT NULL, PRIMARY KEY (run, frame, cell)
);
CREATE TABLE sizes (
    frame INTEGER NOT NULL, cell TEXT NOT NULL, seeds TEXT NOT NULL, PRIMARY KEY (frame, cell)
);
CREATE TABLE experiments (
    id TEXT NOT NULL UNIQUE, first_frame INTEGER NOT NULL, interval_s REAL NOT NULL,
    last_frame INTEGER, name TEXT NOT NULL, sown_at_s REAL, planned_s REAL,
    automatic INTEGER NOT NULL, run INTEGER NOT NULL, revision INTEGER NOT NULL,
    radicle_mm REAL NOT NULL, by_length INTEGER NOT NULL, position INTEGER PRIMARY KEY
);
CREATE TABLE designs (
    experiment TEXT NOT NULL, dish TEXT NOT NULL, species TEXT NOT NULL, lot TEXT NOT NULL,
    treatment TEXT NOT NULL, replicate TEXT NOT NULL, seeds_sown INTEGER, sown_at_s REAL,
    excluded TEXT NOT NULL, PRIMARY KEY (experiment, dish)
);
CREATE TABLE corrections (
    id INTEGER PRIMARY KEY, experiment TEXT NOT NULL, dish TEXT NOT NULL,
    x REAL NOT NULL, y REAL NOT NULL, kind TEXT NOT NULL, frame INTEGER, reason TEXT NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE alerts (
    id INTEGER PRIMARY KEY, source TEXT NOT NULL, kind TEXT NOT NULL, message TEXT NOT NULL,
    opened_s REAL NOT NULL, closed_s REAL
);
CREATE INDEX open_alerts ON alerts (closed_s);
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT, topic TEXT NOT NULL, retain INTEGER NOT NULL,
    parked TEXT, payload BLOB NOT NULL
);
CREATE INDEX outbox_topics ON outbox (topic);
CREATE INDEX outbox_queue ON outbox (parked, id);
CREATE TABLE retained (topic TEXT PRIMARY KEY, payload BLOB NOT NULL)
"""

# A column declared as JSON is decoded when it is read.
_SECOND_TABLES = """
ALTER TABLE frames ADD COLUMN layout TEXT NOT NULL DEFAULT '{}';
ALTER TABLE sightings RENAME TO dish_detections;
ALTER TABLE dish_detections ADD COLUMN glare REAL;
ALTER TABLE dish_detections ADD COLUMN ground REAL;
ALTER TABLE dish_detections ADD COLUMN whiteness REAL;
ALTER TABLE dish_detections ADD COLUMN seed_blur REAL;
ALTER TABLE dish_detections ADD COLUMN seed_contrast REAL;
CREATE TABLE frame_detections (
    run INTEGER NOT NULL, frame INTEGER NOT NULL, model TEXT NOT NULL, software TEXT NOT NULL,
    problem TEXT NOT NULL, PRIMARY KEY (run, frame)
);
CREATE TABLE model_cards (model TEXT PRIMARY KEY, card TEXT NOT NULL);

ALTER TABLE corrections RENAME TO old_corrections;
CREATE TABLE corrections (
    id INTEGER PRIMARY KEY, experiment TEXT NOT NULL, dish TEXT NOT NULL,
    frame INTEGER NOT NULL, x REAL NOT NULL, y REAL NOT NULL, seen_through_frame INTEGER,
    kind TEXT NOT NULL, onset_frame INTEGER, reason TEXT NOT NULL, undone INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE audit_seeds (
    id INTEGER PRIMARY KEY, experiment TEXT NOT NULL, criterion_mm REAL, dish TEXT NOT NULL,
    frame INTEGER NOT NULL, x REAL NOT NULL, y REAL NOT NULL, seen_through_frame INTEGER NOT NULL,
    reviewed INTEGER NOT NULL, answer TEXT, onset_frame INTEGER, final INTEGER NOT NULL
);
CREATE TABLE announced_calls (
    experiment TEXT NOT NULL, dish TEXT NOT NULL, seed INTEGER NOT NULL, events INTEGER NOT NULL,
    seed_id TEXT, last_ungerminated_h REAL, germinated_h REAL, PRIMARY KEY (experiment, dish, seed)
);
CREATE TABLE summaries (
    experiment TEXT PRIMARY KEY, revision INTEGER NOT NULL, ended INTEGER NOT NULL,
    at_s REAL NOT NULL
);
CREATE TABLE lessons (
    position INTEGER PRIMARY KEY, species TEXT NOT NULL, experiment TEXT NOT NULL,
    since_frame INTEGER NOT NULL, undone INTEGER NOT NULL DEFAULT 0, lesson JSON TEXT NOT NULL
);
CREATE TABLE lesson_shifts (lesson TEXT NOT NULL, frame INTEGER NOT NULL, shifts BLOB NOT NULL);
CREATE INDEX shifts_of_lessons ON lesson_shifts (lesson, frame);

CREATE TABLE folder (
    rig TEXT, default_rig TEXT, recording INTEGER, demo INTEGER, dated INTEGER,
    schedule JSON TEXT, sown_at_option_s REAL, backed_up_edits TEXT
);
CREATE TABLE cursor (experiment TEXT, frame INTEGER, revision INTEGER, last_good_frame_s REAL);
CREATE TABLE setup (choices JSON TEXT);
CREATE TABLE preview (
    asked INTEGER, answered INTEGER, at_s REAL, after_frame INTEGER, problem TEXT
);
CREATE TABLE exposure_locks (experiment TEXT, backend TEXT, locks JSON TEXT);
CREATE TABLE installed_models (files JSON TEXT);
CREATE TABLE discovery (dishes JSON TEXT, gone JSON TEXT)
"""


@migrations()
def create_tables(db: Database) -> None:
    for statement in _FIRST_TABLES.split(";"):
        db.execute(statement)


@migrations()
def type_the_settings(db: Database) -> None:
    """Give each kind of setting a table, each frame its layout, and corrections their frame."""
    for statement in _SECOND_TABLES.split(";"):
        db.execute(statement)
    convert_first_tables(db)
    for table in ("settings", "looks", "old_corrections"):
        db.execute(f"DROP TABLE {table}")
