"""The first picture of a program with a main loop, and two runs of it side by side."""

import json
import subprocess

import pytest
from pytest import approx
from support.build import CLPROF, clprof
from support.desktop import choose_file
from support.simulate import MS, US, section, simulate

START_UP_NS = 900 * MS


def solver(folder, heavy_ns, start_up_ns):
    def body(program):
        program.work(start_up_ns)
        for step in range(200):
            program.launch(heavy_ns + step % 5 * US, "heavy")
            program.launch(20 * US, "light")
            program.launch(50 * US if heavy_ns < 150 * US else 30 * US, "tuned")
            program.finish()

    return simulate(folder, body)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    return solver(folder, 100 * US, START_UP_NS), solver(folder, 1200 * US, 5 * MS)


def test_it_opens_on_the_steps_with_the_verdict_and_one_key_shows_a_step(launch, runs):
    [verdict], [steps] = section(runs[0], "verdict"), section(runs[0], "steps")
    text = verdict["text"].replace(" us", " µs")
    viewer = launch(runs[0])
    opened = viewer.until(lambda state: text in state.texts)
    assert opened.from_ns == approx(START_UP_NS, abs=2 * MS)
    assert opened.length_ns == approx(steps["to_ns"] - steps["from_ns"], rel=0.03)

    viewer.keys("t")
    state = viewer.until(lambda state: state.length_ns < MS)
    assert state.length_ns * 0.9 == approx(steps["median_ns"], rel=0.02)
    viewer.click_on(state.find("Typical Step"))
    viewer.until(lambda state: state.from_ns == opened.from_ns)
    viewer.keys("alt+2")
    viewer.until(lambda state: "Where the time went" in state.texts and text in state.texts)


def test_the_top_advice_is_in_sight_and_leads_to_its_page(launch, tmp_path):
    def body(program):
        for _ in range(300):
            program.launch(US)
            program.finish()

    path = simulate(tmp_path, body)
    top = section(path, "advice")[0]
    viewer = launch(path)
    viewer.click_on(viewer.until(lambda state: top["action"] in state.names).find(top["action"]))
    viewer.until(
        lambda state: not state.timeline and top["change"].replace(" us ", " µs ") in state.texts
    )


def test_two_runs_have_the_figures_of_diff(launch, runs):
    kernels = json.loads(clprof("diff", *runs, "--format", "json").stdout)["kernels"]
    viewer = launch(*runs)
    state = viewer.until(lambda state: state.table())
    verdicts = [(row["Kernel"], row["Verdict"]) for row in state.table()]
    assert verdicts == [(row["kernel"], row["verdict"]) for row in kernels]
    assert verdicts == [("heavy", "slower"), ("tuned", "faster"), ("light", "same")]
    assert all(
        title["tooltip"] for title in state.of_type("GtkColumnView")[0]["children"][0]["children"]
    )
    assert any(name.endswith("old median 102 µs; new median 1.20 ms") for name in state.names)

    viewer.click_on(state.find("Change"))
    viewer.until(
        lambda state: [row["Kernel"] for row in state.table()] == ["heavy", "light", "tuned"]
    )

    assert state.after("Wall time").startswith("9")
    viewer.click_on(state.find("Steps only"))
    viewer.until(lambda state: state.after("Wall time").startswith("3"))


def test_a_step_of_each_run_is_on_one_scale(launch, runs):
    viewer = launch(*runs)
    viewer.until(lambda state: "Steps only" in state.texts)
    viewer.keys("alt+2")

    def views(holds):
        state = viewer.until(lambda state: state.timeline and holds(state))
        old, new = state.of_type("TimelineView")
        assert old["y"] + old["height"] <= new["y"]
        assert old["to_ns"] - old["from_ns"] == approx(new["to_ns"] - new["from_ns"])
        return state, old["from_ns"] - new["from_ns"]

    state, offset_ns = views(lambda state: True)
    assert state.length_ns * 0.9 == approx(section(runs[1], "steps")[0]["median_ns"], rel=0.02)
    assert state.from_ns > START_UP_NS
    viewer.keys("w", "d")
    assert views(lambda now: now.length_ns < 0.8 * state.length_ns)[1] == approx(offset_ns)
    viewer.keys("0")
    assert views(lambda now: now.length_ns > START_UP_NS)[1] == approx(offset_ns)


def test_a_comparison_names_another_device_and_keeps_the_queues_in_sight(launch, tmp_path):
    def body(program):
        program.launch(MS)
        for tid in range(8):
            thread = program.trace.add("thread", process_id=1, tid=500 + tid)
            program.call("clReleaseEvent", US, thread_id=thread)

    viewer = launch(*(simulate(tmp_path, body, device_name=name) for name in ("GPU A", "GPU B")))
    viewer.until(lambda state: state.says("The old run was on GPU A, and the new one on GPU B."))
    viewer.keys("alt+2")
    viewer.until(lambda state: state.timeline and state.rows[:2] == ["Host", "GPU A"])


def test_the_menu_compares_with_an_older_trace(launch, runs):
    viewer = launch(runs[1])
    viewer.click_on(viewer.until(lambda state: state.timeline).find("Main Menu"))
    viewer.choose("Compare With an Older Trace…")
    choose_file(viewer, "Open the Older Trace", runs[0])
    viewer.until(lambda state: "0.clprof → 1.clprof" in state.texts and "slower" in state.texts)


def test_clprof_view_takes_two_traces_and_names_a_bad_one(desktop, launch, runs):
    with subprocess.Popen([CLPROF, "view", *runs], env=desktop.env) as view:
        try:
            desktop.focus("^0.clprof .* 1.clprof")
            desktop.xdotool("key", "ctrl+q")
            assert view.wait(60) == 0
        finally:
            view.kill()
    launch(runs[0], __file__).until(lambda state: state.says("test_steps.py is not a clprof trace"))
