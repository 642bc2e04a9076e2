-- What was recorded. These tables are private; scripts use the views in views.sql.
-- Times are nanoseconds since the recording began. What is unknown is NULL.

CREATE TABLE setting (key TEXT PRIMARY KEY, value) WITHOUT ROWID;

-- Things the user should know about this trace, each a whole sentence. One row per topic and text.
CREATE TABLE notice (id INTEGER PRIMARY KEY, topic TEXT NOT NULL, text TEXT NOT NULL,
                     UNIQUE (topic, text));

-- Interned names of functions, commands, kernels and ranges.
CREATE TABLE name (id INTEGER PRIMARY KEY, text TEXT NOT NULL);

-- The functions that were called. `parameters` is the C parameter list, "cl_mem memobj,size_t
-- size"; `role` is one of other, enqueue, wait, build, allocate.
CREATE TABLE function (name_id INTEGER PRIMARY KEY, role TEXT NOT NULL, returns TEXT NOT NULL,
                       parameters TEXT NOT NULL);

CREATE TABLE process (id INTEGER PRIMARY KEY, pid INTEGER, parent_pid INTEGER, host TEXT,
                      rank INTEGER, command TEXT, start_ns INTEGER, end_ns INTEGER);

CREATE TABLE thread (id INTEGER PRIMARY KEY, process_id INTEGER NOT NULL, tid INTEGER NOT NULL,
                     name TEXT);

CREATE TABLE platform (id INTEGER PRIMARY KEY, host TEXT, name TEXT, vendor TEXT, version TEXT);

-- A sub-device has a row of its own, with `parent_id`.
CREATE TABLE device (id INTEGER PRIMARY KEY, platform_id INTEGER, parent_id INTEGER, host TEXT,
                     name TEXT, vendor TEXT, type TEXT);

-- The driver's answers to clGetDeviceInfo, by query number: an integer, text or a blob. Number 0 is
-- the device's place in its platform's list.
CREATE TABLE device_property (device_id INTEGER, query INTEGER, value,
                              PRIMARY KEY (device_id, query)) WITHOUT ROWID;

-- `released_ns` is when the program gave up its last reference; NULL if it never did.
CREATE TABLE context (id INTEGER PRIMARY KEY, process_id INTEGER NOT NULL, created_ns INTEGER,
                      released_ns INTEGER);

CREATE TABLE context_device (context_id INTEGER, device_id INTEGER,
                             PRIMARY KEY (context_id, device_id)) WITHOUT ROWID;

-- `properties` are those that the program asked for. A row with `holds_uploads` is no queue of the
-- program's: it has the copies that CL_MEM_COPY_HOST_PTR made to a device.
CREATE TABLE queue (id INTEGER PRIMARY KEY, process_id INTEGER NOT NULL, context_id INTEGER,
                    device_id INTEGER, properties INTEGER, out_of_order INTEGER,
                    created_ns INTEGER, released_ns INTEGER, holds_uploads INTEGER);

-- `type`: buffer, image, pipe, svm, usm_host, usm_device, usm_shared. An object with `parent_id`
-- (a sub-buffer, an image over a buffer) is a view and takes no memory of its own. `device_id` is
-- the context's only device, or else the first that used the object.
CREATE TABLE memory (id INTEGER PRIMARY KEY, process_id INTEGER NOT NULL, context_id INTEGER,
                     parent_id INTEGER, device_id INTEGER, call_id INTEGER, type TEXT NOT NULL,
                     flags INTEGER, size_bytes INTEGER, created_ns INTEGER, released_ns INTEGER);

-- A program's source, as text, or a binary. Each is stored once, however many programs have it.
CREATE TABLE content (id INTEGER PRIMARY KEY, data NOT NULL);

-- `origin`: source, binary, il, built_in, link. `source_id` is a row of `content`; format 1 has the
-- text in `source` instead. store/content.h has the SQL for both.
CREATE TABLE program (id INTEGER PRIMARY KEY, process_id INTEGER NOT NULL, context_id INTEGER,
                      origin TEXT NOT NULL, source TEXT, created_ns INTEGER, released_ns INTEGER,
                      source_id INTEGER);

-- A build, compile or link, once per device; rows of one call share its times. `status` is the
-- cl_build_status. The binary is kept only for devices whose occupancy model reads it, in the
-- same way as a source.
CREATE TABLE build (id INTEGER PRIMARY KEY, program_id INTEGER, device_id INTEGER, call_id INTEGER,
                    start_ns INTEGER, duration_ns INTEGER, status INTEGER, options TEXT, log TEXT,
                    binary BLOB, binary_id INTEGER);

-- A cl_kernel.
CREATE TABLE kernel (id INTEGER PRIMARY KEY, program_id INTEGER, name_id INTEGER,
                     created_ns INTEGER, released_ns INTEGER);

-- A kernel function as one build compiled it for one device. `symbol` is its name in the binary;
-- the name that `name_id` refers to is demangled.
CREATE TABLE code (id INTEGER PRIMARY KEY, program_id INTEGER, build_id INTEGER, device_id INTEGER,
                   name_id INTEGER NOT NULL, symbol TEXT);

-- The driver's answers to clGetKernelWorkGroupInfo and clGetKernelSubGroupInfo, by query number,
-- taken before any argument was set.
CREATE TABLE code_property (code_id INTEGER, query INTEGER, value,
                            PRIMARY KEY (code_id, query)) WITHOUT ROWID;

-- What launches have in common. Equal shapes usually share a row, but need not.
-- `argument_local_bytes` is the sum of the __local arguments.
CREATE TABLE shape (id INTEGER PRIMARY KEY, code_id INTEGER NOT NULL, dimensions INTEGER,
                    global_x INTEGER, global_y INTEGER, global_z INTEGER,
                    local_x INTEGER, local_y INTEGER, local_z INTEGER,
                    argument_local_bytes INTEGER);

-- A place in the program that calls came from. `offset` is an address in the file `module`.
CREATE TABLE site (id INTEGER PRIMARY KEY, function TEXT, file TEXT, line INTEGER, module TEXT,
                   offset INTEGER);

-- Ids count up in about the order in which calls returned. `duration_ns` is NULL if the call never
-- did. `depth` is above 0 for a call from a callback inside another call. `waits` is 1 if the call
-- blocks on the device: a wait, or a blocking transfer or map. store/arguments.h has the encoding
-- of `arguments`.
--
-- This table and `command` are laid out for fast inserts. The columns after `id` mostly have their
-- defaults, so that store/batch.h can leave them out. None is NOT NULL; readers check the rows. An
-- upgraded trace keeps its own order and constraints, since no rows are added to it.
CREATE TABLE call (thread_id INTEGER, name_id INTEGER, start_ns INTEGER, duration_ns INTEGER,
                   waits INTEGER, site_id INTEGER, arguments BLOB, id INTEGER PRIMARY KEY,
                   result INTEGER DEFAULT 0, count INTEGER DEFAULT 1, depth INTEGER DEFAULT 0);

-- Ids count up in the order of enqueueing. `kind`, `timing`, `direction`, `host_memory` and
-- `timed_by` are the enums of store/rows.h; the last three have NULL for 0. To keep rows small, the
-- other times are relative to `start_ns`: the command was queued `queued_before_ns` earlier, and
-- ended `duration_ns + drift_ns` later.
-- `source_device_id` is where the data was, if that is another device than the queue's.
CREATE TABLE command (call_id INTEGER, queue_id INTEGER, kind INTEGER, name_id INTEGER,
                      timing INTEGER, start_ns INTEGER, duration_ns INTEGER, drift_ns INTEGER,
                      queued_before_ns INTEGER, submit_before_ns INTEGER, shape_id INTEGER,
                      timed_by INTEGER, launch_number INTEGER, id INTEGER PRIMARY KEY,
                      bytes INTEGER, moved_bytes INTEGER, direction INTEGER, host_memory INTEGER,
                      memory_id INTEGER, source_device_id INTEGER);

CREATE TABLE dependency (command_id INTEGER, position INTEGER, waits_for_id INTEGER,
                         PRIMARY KEY (command_id, position)) WITHOUT ROWID;

-- Sparse indexes by time. Block `id` covers the rows whose id >> 10 equals it; all of their times
-- lie within start_ns..end_ns. A command with no device time counts at its enqueue call's start,
-- and a call that never returned lasts for ever.
CREATE TABLE call_block (id INTEGER PRIMARY KEY, start_ns INTEGER NOT NULL, end_ns INTEGER NOT NULL);
CREATE TABLE command_block (id INTEGER PRIMARY KEY, start_ns INTEGER NOT NULL,
                            end_ns INTEGER NOT NULL);

-- Time that a thread spent waiting for the collector to make room in its ring.
CREATE TABLE stall (id INTEGER PRIMARY KEY, thread_id INTEGER NOT NULL, start_ns INTEGER NOT NULL,
                    duration_ns INTEGER NOT NULL);

-- The recording was paused. `end_ns` is NULL while that lasts.
CREATE TABLE pause (start_ns INTEGER NOT NULL, end_ns INTEGER);

-- A range that the program named.
CREATE TABLE named_range (id INTEGER PRIMARY KEY, thread_id INTEGER NOT NULL, name_id INTEGER NOT NULL,
                    depth INTEGER NOT NULL, start_ns INTEGER NOT NULL, end_ns INTEGER);

-- Hardware counters; store/metrics.h has the names. A sample is the mean over `duration_ns` from
-- `time_ns` on. A metric's samples never overlap, and where there is none it is not known.
CREATE TABLE metric (id INTEGER PRIMARY KEY, device_id INTEGER, name TEXT NOT NULL, unit TEXT);
CREATE TABLE sample (metric_id INTEGER, time_ns INTEGER, value REAL NOT NULL, duration_ns INTEGER,
                     PRIMARY KEY (metric_id, time_ns)) WITHOUT ROWID;
