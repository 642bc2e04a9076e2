-- What `clprof calibrate` had measured on a device when the trace was made. Cache levels and banks
-- are read from the curves on loading. collector/calibration/results.c has the names.

-- `measured_s` is in seconds since 1970.
CREATE TABLE calibration (device_id INTEGER PRIMARY KEY, measured_s INTEGER);

-- A point of a curve, or a single figure, whose `x_bytes` is 0.
CREATE TABLE calibration_value (device_id INTEGER, name TEXT, x_bytes INTEGER, value REAL NOT NULL,
                                PRIMARY KEY (device_id, name, x_bytes)) WITHOUT ROWID;
