"""SQLite databases with images among their values."""

import sqlite3
from contextlib import closing

import pytest

from debugaudit.parsers.errors import ProblemKind
from debugaudit.parsers.limits import MIB, Limits
from support.command import run_json
from support.containers import ptx, zip_file, zstd
from support.packages import sqlite
from support.samples import sample, write

CUBIN = sample("twice.cubin").read_bytes()


def database(script, *values):
    """The last statement takes the values."""
    *statements, last = script.split(";")
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(";".join(statements))
        connection.execute(last, values)
        connection.commit()
        return connection.serialize()


@pytest.mark.parametrize(
    "value",
    [CUBIN, zstd(CUBIN), b"\x80\4a header" + CUBIN, ptx("twice"), ptx("twice").decode()],
    ids=["blob", "compressed", "after a header", "PTX", "PTX as text"],
)
def test_a_value_is_named_by_table_row_and_column(read, value):
    outcome = read(sqlite({"first": b"nothing" * 20, "second": value}))
    assert outcome.sound_kernels() == ["twice"]
    assert outcome.places[0][0] == "cache/2/value"


def test_odd_names_and_tables_without_row_ids(read):
    script = 'CREATE TABLE "a""b" ("select" PRIMARY KEY, "x y") WITHOUT ROWID; INSERT INTO "a""b" VALUES (1, ?)'
    assert read(database(script, CUBIN)).places == [('a"b/1/x y', "")]


def test_the_files_own_sql_is_not_run(read):
    endless = "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT x FROM n"
    script = f"CREATE VIEW v AS {endless}; CREATE TABLE t (a, b AS (a)); INSERT INTO t (a) VALUES (?)"
    assert read(database(script, CUBIN)).sound_kernels() == ["twice"]


def test_a_default_that_every_row_repeats_is_held_to_the_limit(read):
    rows = "INSERT INTO t WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n LIMIT 1000) SELECT x FROM n"
    data = database(f"CREATE TABLE t (a); {rows}; ALTER TABLE t ADD b DEFAULT x'{'ab' * 10_000}'")
    assert "--max-unpacked" in read(data, Limits(MIB)).only_problem(ProblemKind.LIMIT)


def test_ordinary_values_are_no_entries(read):
    assert read(sqlite({str(n): b"\1" * 100 for n in range(100)}), Limits(entries=5)).images == []


def test_a_cut_database_is_damage(read):
    assert "SQLite database" in read(sqlite({"k": CUBIN})[:-4096]).only_problem(ProblemKind.DAMAGED)


def test_a_database_in_a_package(read):
    assert read(zip_file({"cache.db": sqlite({"k": CUBIN})})).places == [("cache.db", "cache/1/value", "")]


@pytest.fixture
def cache_in_use(here):
    """The files of a database whose one value is still in the write-ahead log."""
    (here / "live").mkdir()
    with closing(sqlite3.connect(here / "live/c.db")) as connection:
        connection.executescript("PRAGMA journal_mode = WAL; CREATE TABLE cache (value)")
        connection.execute("INSERT INTO cache VALUES (?)", (CUBIN,))
        connection.commit()
        return {path.name: path.read_bytes() for path in (here / "live").iterdir()}


def test_the_log_is_read_and_nothing_is_written(here, cache_in_use):
    for name, data in cache_in_use.items():
        write(here / "a cache?#%41" / name, data)
    result = run_json("a cache?#%41", "--max", "none")
    assert (result.status, len(result.images)) == (1, 1)
    assert {path.name: path.read_bytes() for path in (here / "a cache?#%41").iterdir()} == cache_in_use


def test_a_large_database_is_opened_in_place_and_nothing_is_written(here):
    data = sqlite({"filler": bytes(9 * MIB), "k": CUBIN})
    path = write(here / "a cache?#%41/c.db", data)
    assert len(run_json(path).images) == 1
    assert list(path.parent.iterdir()) == [path] and path.read_bytes() == data


def test_a_log_inside_a_package_is_not_read(read, cache_in_use):
    outcome = read(zip_file(cache_in_use))
    assert "write-ahead log" in outcome.only_problem(ProblemKind.OPAQUE)
    assert outcome.places == [("c.db-wal", "")]
