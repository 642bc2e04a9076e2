-- Occupancy and its inputs, worked out when the recording ends.

CREATE TABLE shape_occupancy (shape_id INTEGER PRIMARY KEY, registers INTEGER,
                              local_mem_bytes INTEGER, groups_per_unit INTEGER, occupancy REAL,
                              launch_occupancy REAL, basis TEXT, limiter TEXT);
