"""Answers SQL with DuckDB, set up to follow PostgreSQL as Weir does.

Standard input is a JSON list of statements, which run in order on one connection.
Standard output is a JSON list with the columns and rows of each, or its error.
"""

import json
import math
import sys
from datetime import date, datetime, timedelta
from decimal import Decimal

import duckdb

SETTINGS = """
    SET integer_division = true;
    SET TimeZone = 'UTC';
    SET default_null_order = 'nulls_last_on_asc_first_on_desc';
    SET threads = 2;
"""


def fraction(microseconds: int) -> str:
    """Writes the part of a second, with no trailing zeros."""
    return f".{microseconds:06}".rstrip("0") if microseconds else ""


def clock(length: timedelta) -> str:
    """Writes an interval as hours, minutes and seconds."""
    sign = "-" if length < timedelta() else ""
    length = abs(length)
    minutes, seconds = divmod(length // timedelta(seconds=1), 60)
    return f"{sign}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}{fraction(length.microseconds)}"


def spell(value: object) -> object:
    """Gives a value the form that it has in Weir's JSON Lines."""
    match value:
        case datetime():
            return f"{value:%Y-%m-%dT%H:%M:%S}{fraction(value.microsecond)}Z"
        case date():
            return value.isoformat()
        case timedelta():
            return clock(value)
        case Decimal():
            return float(value)
        case float() if not math.isfinite(value):
            return json.dumps(value)
        case _:
            return value


def answer(connection: duckdb.DuckDBPyConnection, statement: str) -> dict[str, object]:
    """Runs one statement."""
    try:
        result = connection.execute(statement)
        columns = [column[0] for column in result.description or []]
        rows = [[spell(value) for value in row] for row in result.fetchall()]
    except duckdb.Error as error:
        return {"error": str(error)}
    return {"columns": columns, "rows": rows}


def main() -> None:
    """Answers the statements on standard input."""
    connection = duckdb.connect()
    connection.execute(SETTINGS)
    statements: list[str] = json.load(sys.stdin)
    print(json.dumps([answer(connection, statement) for statement in statements]))


if __name__ == "__main__":
    main()
