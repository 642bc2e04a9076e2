"""From a kernel to its launches and its source, and from a span to what can be done with it."""

import os

from conftest import MS
from support.build import CLPROF
from support.desktop import IndexedTrace, texts_of
from support.drivers import FAKE
from support.recording import plain, record


def open_kernel_view(viewer, name):
    viewer.until(lambda state: state.timeline)
    viewer.keys("alt+3")
    viewer.click_on(viewer.until(lambda state: name in state.texts).find(name))


def test_launches_are_listed_and_plotted_and_lead_to_the_timeline(viewer):
    open_kernel_view(viewer, "Launches")
    state = viewer.until(lambda state: state.table(1))
    rows = [(row["Start"], row["Duration"]) for row in state.table(1)]
    assert state.find("Duration against time")["width"] > 640
    assert rows == [("32.000 ms", "20.0 ms"), ("64.000 ms", "10.0 ms")]
    viewer.click_on(state.find("64.000 ms"), 2)
    viewer.until(lambda state: state.timeline and state.selection == ("command", 4))

    viewer.keys("alt+3")
    chart = viewer.until(lambda state: "Duration against time" in state.names).find(
        "Duration against time"
    )
    left, top, width = round(chart["x"]), round(chart["y"]), round(chart["width"])
    pixels = viewer.desktop.pixels(left, top, width, round(chart["height"]))
    highest = next(
        index
        for index, colour in enumerate(pixels)
        if index > 36 * width and max(colour) - min(colour) > 80
    )
    viewer.click(left + highest % width, top + highest // width)
    viewer.until(lambda state: state.timeline and state.selection == ("command", 2))


def test_a_long_list_of_launches_is_a_sample_that_has_the_longest(launch, tmp_path):
    with IndexedTrace(tmp_path / "many.clprof", end_ns=200 * MS) as run:
        gpu = run.device()
        queue, shape = run.queue(gpu), run.shape("step", gpu)
        for index in range(6000):
            length_ns = 19000 if index == 4321 else 1000
            run.command(queue, "kernel", "step", index * 20000, length_ns, shape_id=shape)
    viewer = launch(run.path)
    open_kernel_view(viewer, "Launches")
    state = viewer.until(lambda state: state.says("Of 6,000 launches, these are one in 2 "))
    assert state.says("· no source")
    viewer.click_on(state.find("Duration"))
    state = viewer.until(lambda state: state.table(1)[0]["Duration"] == "19.0 µs")
    assert state.table(1)[0]["Start"] == "86.420 ms"


def test_launches_with_events_are_grey_beside_those_that_timed_themselves(launch, tmp_path):
    with IndexedTrace(tmp_path / "mixed.clprof", end_ns=MS) as run:
        gpu = run.device()
        queue, shape = run.queue(gpu), run.shape("step", gpu)
        for index in range(100):
            method = dict(timed_by="event" if index < 50 else "kernel_clock")
            run.command(queue, "kernel", "step", index * 9000, 2000, shape_id=shape, **method)
    viewer = launch(run.path)
    open_kernel_view(viewer, "Launches")
    state = viewer.until(lambda state: state.table(1))
    chart = state.find(next(name for name in state.names if name.startswith("Duration against")))
    width = round(chart["width"])
    pixels = viewer.desktop.pixels(chart["x"], chart["y"] + 36, width, round(chart["height"]) - 36)
    coloured = [at % width for at, colour in enumerate(pixels) if max(colour) - min(colour) > 80]
    assert 0.45 * width < min(coloured) < 0.6 * width


def test_a_clocks_ticks_leave_no_holes_in_a_histogram(launch, tmp_path):
    with IndexedTrace(tmp_path / "ticks.clprof", end_ns=MS) as run:
        gpu = run.device()
        queue, shape = run.queue(gpu), run.shape("step", gpu)
        for index in range(50):
            run.command(
                queue, "kernel", "step", index * 2000, 1600 + index % 5 * 32, shape_id=shape
            )
    viewer = launch(run.path)
    viewer.until(lambda state: state.timeline)
    viewer.keys("alt+3")
    state = viewer.until(lambda state: "Launches by duration" in " ".join(state.names))
    chart = state.find(next(name for name in state.names if name.startswith("Launches by")))
    width = round(chart["width"])
    line = viewer.desktop.pixels(chart["x"], chart["y"] + chart["height"] * 0.7, width, 1)
    assert sum(max(colour) - min(colour) > 40 for colour in line) > 0.7 * width


def test_launches_are_listed_with_their_arguments(launch, tmp_path):
    run = record(tmp_path, "open rounds=3 launch rounds=7 launch finish")
    viewer = launch(run.trace)
    open_kernel_view(viewer, "Launches")
    shown = [row["Arguments"] for row in viewer.until(lambda state: state.table(1)).table(1)]
    assert shown == ["a=mem#1, rounds=3", "a=mem#1, rounds=7"]


def test_source_opens_at_the_kernel_and_can_be_searched(launch, tmp_path):
    lines = ["// calls blur(x) {", "void blur(int);", *(f"#define N{n} {n}" for n in range(3000))]
    lines += ["KERNEL void blur(int radius)", "{", *["    step();"] * 100, "} // the end"]
    with IndexedTrace(tmp_path / "long.clprof", end_ns=MS) as run:
        gpu = run.device()
        shape = run.shape("blur", gpu, built=("\r\n".join(lines), ""))
        run.command(run.queue(gpu), "kernel", "blur", 0, MS, shape_id=shape)
    viewer = launch(run.path)

    def shows(line):
        def holds(state):
            views = state.of_type("GtkSourceView")
            return (
                views
                and views[0]["cursor_line"] == line
                and line - 35 < views[0]["top_line"] <= line
            )

        return viewer.until(holds)

    open_kernel_view(viewer, "Source")
    shows(3003)
    viewer.keys("ctrl+f")
    viewer.until(lambda state: "Search the source" in state.names)
    viewer.type("n2000")
    shows(2003)
    viewer.until(lambda state: "1 of 1" in state.texts)


def test_going_through_kernels_with_long_sources_raises_no_warning(launch, tmp_path):
    with IndexedTrace(tmp_path / "several.clprof", end_ns=10 * MS) as run:
        gpu = run.device()
        for index, length in enumerate([20, 900, 5, 400]):
            source = (
                f"#define N {'1 + ' * (length // 10)}0\n" * length
                + f"kernel void k{index}() {{}}\n"
            )
            shape = run.shape(f"k{index}", gpu, built=(source, ""))
            run.command(run.queue(gpu), "kernel", f"k{index}", 0, (5 - index) * MS, shape_id=shape)
    viewer = launch(run.path)
    open_kernel_view(viewer, "Source")
    viewer.keys("alt+3")
    for index in range(4):
        viewer.until(lambda state, index=index: state.says(f"void k{index}()"))
        viewer.keys("Down")


def test_the_copied_command_captures_the_launch_that_was_clicked(launch, tmp_path):
    run = record(tmp_path, "open launch=2 size=3000000 launch size=64 launch finish sleep=20")
    viewer = launch(run.trace)
    viewer.until(lambda state: state.timeline)
    viewer.keys("alt+3")
    row = viewer.until(lambda state: state.table()).find("scale")
    viewer.right_click(row["x"] + 5, row["y"] + 5)
    viewer.choose("Copy the Command to Capture Launch 3")
    command = viewer.until(lambda state: state.clipboard).clipboard
    assert command == f"clprof run --capture scale --capture-launch 3 -- {run.meta['command']}"
    again = plain(
        tmp_path, ["sh", "-c", command], FAKE | {"PATH": f"{CLPROF.parent}:{os.environ['PATH']}"}
    )
    [description] = again.cwd.glob("*.captures/scale/capture.json")
    assert "3000000" in description.read_text()


def test_a_spans_menu_lists_its_launches_and_marks_its_time(viewer):
    point = viewer.until().point("queue#2", 57 * MS, lane=1)
    viewer.right_click(*point)
    viewer.choose("List the Kernel’s Launches")
    viewer.until(lambda state: [row["Start"] for row in state.table(1)] == ["40.000 ms"])
    viewer.keys("alt+1")
    viewer.until(lambda state: state.timeline)
    viewer.right_click(*point)
    viewer.choose("Limit the Pages to Its Time")
    viewer.until(lambda state: state.range == [40 * MS, 60 * MS])


def test_a_call_site_opens_the_hosts_source_if_that_exists(launch, tmp_path):
    (tmp_path / "my_app.c").write_text("\ufeff" + "int x;\n" * 499 + "clFinish(queue);\n" * 99)
    with IndexedTrace(tmp_path / "sites.clprof", end_ns=10 * MS) as run:
        for index, file in enumerate([str(tmp_path / "gone.c"), "my_app.c"]):
            site = run.add("site", function="main", file=file, line=500, module="app", offset=0)
            run.call("clFinish", 5 * index * MS, 4 * MS, "wait", site_id=site)
    viewer = launch(run.path)
    viewer.until(lambda state: state.timeline)
    viewer.keys("period")
    state = viewer.until(lambda state: state.says("gone.c:500"))
    assert state.says("· from main") and not state.says("Open ")
    viewer.keys("period")
    viewer.click_on(
        viewer.until(lambda state: state.selection == ("call", 2)).find("Open my_app.c:500")
    )
    state = viewer.until(
        lambda state: any(view["top_line"] > 470 for view in state.of_type("GtkSourceView"))
    )
    [view] = state.of_type("GtkSourceView")
    assert view["cursor_line"] == 500 and view["text"].startswith("int x;")


def test_columns_say_how_they_are_computed(viewer):
    viewer.keys("alt+3")
    header = viewer.until(lambda state: state.table()).of_type("GtkColumnView")[0]["children"][0]
    tips = {"".join(texts_of(title)): title["tooltip"] for title in header["children"]}
    assert all(tips.values()) and "95%" in tips["p95"]
    viewer.click_on(viewer.until().find("Occupancy"))
    state = viewer.until(lambda state: state.table() and "Total" not in state.table()[0])
    assert set(list(state.table()[0])[:3]) == {"Kernel", "Launch occupancy", "Theoretical"}


def test_devices_show_their_properties_and_offer_to_calibrate(launch, tmp_path):
    run = record(tmp_path, "open launch finish")
    script = tmp_path / "clprof"
    script.write_text('#!/bin/sh\necho "asked to $1"\n')
    script.chmod(0o755)
    viewer = launch(run.trace, PATH=f"{tmp_path}:{os.environ['PATH']}")
    viewer.until(lambda state: state.timeline)
    viewer.keys("alt+7")
    state = viewer.until(lambda state: state.table())
    properties = {row["Property"]: row["Value"] for row in state.table()}
    assert (properties["Compute units"], properties["Global memory"]) == ("8", "4.00 GiB")
    viewer.click_on(state.find("Calibrate Now"))
    viewer.until(lambda state: state.says("asked to calibrate\n\nDone."))
