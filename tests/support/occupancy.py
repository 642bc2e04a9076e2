"""Traces that hold only what occupancy is worked out from."""

import os
import sqlite3
import subprocess
from contextlib import closing

from support.build import BUILD, SOURCE, TEST_BIN

DATA = SOURCE / "tests/data"
KERNELS = SOURCE / "tests/occupancy/kernels.cl"
LAUNCH = TEST_BIN / "occupancy_launch"
REBUILD = BUILD / "lib/clprof/clprof-rebuild"

COMPUTE_UNITS, EXTENSIONS, DRIVER_VERSION = 0x1002, 0x1030, 0x102D
REQUIRED_SIZE, LOCAL_MEM_SIZE = 0x11B1, 0x11B2


def literal(value):
    if value is None:
        return "NULL"
    if isinstance(value, bytes):
        return f"x'{value.hex()}'"
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else str(value)


class Recording:
    """One device, its builds and their launch shapes."""

    def __init__(self, properties, name="A GPU", kind="gpu"):
        self.statements = []
        self.insert("device", id=1, name=name, type=kind)
        for query, value in properties.items():
            self.insert("device_property", device_id=1, query=query, value=value)

    def insert(self, table, **row):
        """Returns the row's id, which is made up if it is given as None."""
        if row.get("id", 0) is None:
            row["id"] = len(self.statements)
        values = ", ".join(map(literal, row.values()))
        self.statements.append(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({values});")
        return row.get("id")

    def build(self, binary, options=""):
        return self.insert("build", id=None, device_id=1, binary=binary, options=options)

    def kernel(self, build, symbol, properties=None):
        code = self.insert("code", id=None, build_id=build, device_id=1, name_id=1, symbol=symbol)
        for query, value in (properties or {}).items():
            self.insert("code_property", code_id=code, query=query, value=value)
        return code

    def launch(self, code, group_size, work_items=1 << 24, argument_bytes=0):
        others = None if group_size is None else 1
        sizes = {"global_x": work_items, "global_y": 1, "global_z": 1}
        sizes |= {"local_x": group_size, "local_y": others, "local_z": others}
        self.insert("shape", id=None, code_id=code, argument_local_bytes=argument_bytes, **sizes)

    def finish(self, folder, env=None, limit="120s", rebuild=REBUILD):
        """Stores occupancy. Returns the shapes' rows, in order, and the notices."""
        trace, script = folder / "occupancy.clprof", folder / "rows.sql"
        script.write_text("\n".join(self.statements))
        command = [TEST_BIN / "occupancy_fill", trace, script, rebuild, limit]
        result = subprocess.run(command, env=os.environ | (env or {}), capture_output=True)
        assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")
        return stored_occupancy(trace)


def stored_occupancy(trace):
    """The rows of shape_occupancy as dictionaries, in order, and the notices about them."""
    with closing(sqlite3.connect(trace)) as database:
        database.row_factory = sqlite3.Row
        rows = database.execute("SELECT * FROM shape_occupancy ORDER BY shape_id").fetchall()
        notices = database.execute("SELECT text FROM notice WHERE topic = 'occupancy'").fetchall()
    return [dict(row) for row in rows], [text for (text,) in notices]


def pick(row, *keys):
    return tuple(row[key] for key in keys)
