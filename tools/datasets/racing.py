"""Formula 1: the drivers, results and standings of the Ergast database, shaped as RelBench's `rel-f1`."""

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
        select constructorId, row_number() over (order by rowid) - 1 as new_id from constructors;
    create table result as
        select row_number() over (order by date, results.resultId) - 1 as resultId, race.new_id as raceId,
            driver.new_id as driverId, constructor.new_id as constructorId, results.number::double as number, grid,
            position::double as position, positionOrder, points::double as points, laps,
            milliseconds::double as milliseconds, fastestLap::double as fastestLap, rank::double as rank, statusId, date
        from results join race using (raceId) join driver using (driverId) join constructor using (constructorId)
        order by 1;
"""
_DRIVERS = """
    select new_id as driverId, driverRef, code, forename, surname, dob::timestamp as dob, nationality
    from driver order by 1
"""
_STANDINGS = """
    select row_number() over (order by date, standings.driverStandingsId) - 1 as driverStandingsId,
        race.new_id as raceId, driver.new_id as driverId, points::double as points, position, wins, date
    from standings join race using (raceId) join driver using (driverId)
    where date <= (select max(date) from result)
    order by 1
"""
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
        results = query("from result order by resultId")
        database.register("windows", _windows(first_race=results["date"][0].as_py()))
        return {
            "rel_f1/drivers.parquet": query(_DRIVERS),
            "rel_f1/results.parquet": results,
            "rel_f1/standings.parquet": query(_STANDINGS),
            "rel_f1_labels/driver-dnf.parquet": query(_DID_NOT_FINISH),
        }


def _windows(first_race: datetime) -> pa.Table:
    """Training windows run back from the start of validation, and the others run forward."""
    starts = {
        "train": [VAL_START - WINDOW * (number + 1) for number in range((VAL_START - first_race) // WINDOW)],
        "val": [VAL_START + WINDOW * number for number in range(HELD_OUT_WINDOWS)],
        "test": [TEST_START + WINDOW * number for number in range(HELD_OUT_WINDOWS)],
    }
    rows = [{"start": start, "stop": start + WINDOW, "split": split} for split in starts for start in starts[split]]
    return pa.Table.from_pylist(rows)
