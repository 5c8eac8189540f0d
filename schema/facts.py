"""Single values that a warehouse keeps about itself, and the counters from which its keys come."""

from attendb.schema.queries import Connection


def fact(con: Connection, key: str) -> str | None:
    found = con.execute("SELECT value FROM warehouse_facts WHERE key = ?", [key]).fetchall()
    return str(found[0][0]) if found else None


def set_fact(con: Connection, key: str, value: str) -> None:
    con.execute("DELETE FROM warehouse_facts WHERE key = ?", [key])
    con.execute("INSERT INTO warehouse_facts VALUES (?, ?)", [key, value])


def claim_keys(con: Connection, kind: str, count: int = 1) -> int:
    """The first of `count` new keys. None is handed out twice, so a row that was left behind joins nothing."""
    last = int(fact(con, f"last_{kind}") or 0)
    if count:
        set_fact(con, f"last_{kind}", str(last + count))
    return last + 1
