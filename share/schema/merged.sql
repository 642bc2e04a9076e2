-- What `clprof merge` made a trace from: a row for each `clprof run`. Other traces have none.
-- `origin_ns` is where the recording's time 0 lies in this trace, and `start_ns` and `end_ns` are
-- on this trace's clock too. The other columns are the recording's keys of `meta`.
CREATE TABLE recording (id INTEGER PRIMARY KEY, host TEXT, rank INTEGER, rank_count INTEGER,
                        exit_status INTEGER, origin_ns INTEGER NOT NULL, start_ns INTEGER NOT NULL,
                        end_ns INTEGER NOT NULL, start_realtime_ns INTEGER NOT NULL,
                        realtime_error_ns INTEGER, start_monotonic_ns INTEGER, monotonic_id TEXT);

-- Public.
CREATE VIEW recordings AS
SELECT id, host, rank, exit_status, origin_ns, start_ns, end_ns, realtime_error_ns FROM recording;
