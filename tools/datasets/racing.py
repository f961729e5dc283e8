"""Formula 1: the Ergast database, in the nine tables of RelBench's `rel-f1`."""

from datetime import datetime, timedelta

import duckdb
import pyarrow as pa

from tools.datasets.downloads import Downloads
from tools.datasets.tables import Files

# RelBench's copy ends in July 2023. The first repository has that copy but lacks some tables, so those come from a
# later copy, and are cut at the last result.
COPY_2023, COPY_2024 = "athendd/Formula-1-Regressor-Model", "matheusfsanna/dados_f1"
SOURCES = {
    "races": (COPY_2023, "content/data/races.csv"),
    "results": (COPY_2023, "content/data/results.csv"),
    "drivers": (COPY_2024, "drivers.csv"),
    "constructors": (COPY_2024, "constructors.csv"),
    "standings": (COPY_2024, "driver_standings.csv"),
    "circuits": (COPY_2024, "circuits.csv"),
    "qualifying": (COPY_2024, "qualifying.csv"),
    "constructor_results": (COPY_2023, "content/data/constructor_results.csv"),
    "constructor_standings": (COPY_2024, "constructor_standings.csv"),
}
VAL_START, TEST_START, WINDOW, HELD_OUT_WINDOWS = datetime(2005, 1, 1), datetime(2010, 1, 1), timedelta(days=30), 40

# Every id is numbered again from 0: by date where a table has one, and otherwise in the order of its file.
_NUMBERING = """
    create table race as
        select raceId, row_number() over (order by date) - 1 as new_id, date + coalesce(time, time '00:00') as date
        from races;
    create table driver as
        select *, row_number() over (order by rowid) - 1 as new_id from drivers
        where driverId <= (select max(driverId) from results);
    create table constructor as
        select *, row_number() over (order by rowid) - 1 as new_id from constructors
        where constructorId <= (select max(constructorId) from results);
    create table circuit as
        select *, row_number() over (order by rowid) - 1 as new_id from circuits;
    create table result as
        select row_number() over (order by date, results.resultId) - 1 as resultId, race.new_id as raceId,
            driver.new_id as driverId, constructor.new_id as constructorId, results.number::double as number, grid,
            position::double as position, positionOrder, points::double as points, laps,
            milliseconds::double as milliseconds, fastestLap::double as fastestLap, rank::double as rank, statusId, date
        from results join race using (raceId) join driver using (driverId) join constructor using (constructorId)
        order by 1;
"""
_PAST = "where race.date <= (select max(date) from result) order by 1"
_TABLES = {
    "circuits": """
        select new_id as circuitId, circuitRef, name, location, country, lat, lng, alt::double as alt
        from circuit order by 1""",
    "constructors": "select new_id as constructorId, constructorRef, name, nationality from constructor order by 1",
    "drivers": """
        select new_id as driverId, driverRef, code, forename, surname, dob::timestamp as dob, nationality
        from driver order by 1""",
    "races": """
        select race.new_id as raceId, year, round, circuit.new_id as circuitId, races.name, race.date,
            race.date::time::varchar as time
        from races join race using (raceId) join circuit using (circuitId) order by 1""",
    "results": "from result order by resultId",
    "standings": f"""
        select row_number() over (order by date, standings.driverStandingsId) - 1 as driverStandingsId,
            race.new_id as raceId, driver.new_id as driverId, points::double as points, position, wins, date
        from standings join race using (raceId) join driver using (driverId) {_PAST}""",
    "qualifying": f"""
        select row_number() over (order by race.date, qualifying.qualifyId) - 1 as qualifyId, race.new_id as raceId,
            driver.new_id as driverId, constructor.new_id as constructorId, qualifying.number, position,
            race.date - interval 1 day as date
        from qualifying join race using (raceId) join driver using (driverId) join constructor using (constructorId)
        {_PAST}""",
    "constructor_results": f"""
        select row_number() over (order by date, own.constructorResultsId) - 1 as constructorResultsId,
            race.new_id as raceId, constructor.new_id as constructorId, points::double as points, date
        from constructor_results own join race using (raceId) join constructor using (constructorId) {_PAST}""",
    "constructor_standings": f"""
        select row_number() over (order by date, own.constructorStandingsId) - 1 as constructorStandingsId,
            race.new_id as raceId, constructor.new_id as constructorId, points::double as points, position, wins, date
        from constructor_standings own join race using (raceId) join constructor using (constructorId) {_PAST}""",
}
# Each driver who races in a window gets a label at its start. Status 1 is "Finished".
_DID_NOT_FINISH = """
    select start as date, driverId, bool_or(statusId != 1)::bigint as did_not_finish, split
    from windows join result on result.date > start and result.date <= stop
    group by start, driverId, split order by start, driverId
"""


def rel_f1(downloads: Downloads) -> Files:
    with duckdb.connect() as database:

        def query(sql: str) -> pa.Table:
            return pa.table(database.sql(sql))

        for name, source in SOURCES.items():
            database.read_csv(str(downloads.get(*source)), na_values="\\N", sample_size=-1).create(name)
        database.execute(_NUMBERING)
        tables = {f"rel_f1/{name}.parquet": query(sql) for name, sql in _TABLES.items()}
        database.register("windows", _windows(first_race=tables["rel_f1/results.parquet"]["date"][0].as_py()))
        return {**tables, "rel_f1_labels/driver-dnf.parquet": query(_DID_NOT_FINISH)}


def _windows(first_race: datetime) -> pa.Table:
    """Training windows run back from the start of validation, and the others run forward."""
    starts = {
        "train": [VAL_START - WINDOW * (number + 1) for number in range((VAL_START - first_race) // WINDOW)],
        "val": [VAL_START + WINDOW * number for number in range(HELD_OUT_WINDOWS)],
        "test": [TEST_START + WINDOW * number for number in range(HELD_OUT_WINDOWS)],
    }
    rows = [{"start": start, "stop": start + WINDOW, "split": split} for split in starts for start in starts[split]]
    return pa.Table.from_pylist(rows)
