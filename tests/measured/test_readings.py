"""What becomes of CUPTI's readings. They are an H100's, given again by a stand-in."""

import gzip
import json
import random
import re
import struct
import subprocess
from pathlib import Path

import pytest
from support.build import SOURCE, TEST_BIN
from support.captures import capture
from support.drivers import REAL
from support.measured import MEASURER, PROGRAM, line_marked, route

DATA = SOURCE / "tests/data/measured"
PTX = gzip.decompress((DATA / "kernels.ptx.gz").read_bytes()).decode()
PTXAS = Path("/usr/local/cuda/bin/ptxas")
WARPS = 2048 * 2048 // 32  # on the H100

needs_ptxas = pytest.mark.skipif(not PTXAS.exists(), reason=f"needs {PTXAS}")


@pytest.fixture(scope="module")
def captures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("captures")
    capture(folder, "64", program=["/usr/bin/python3", PROGRAM], env={"PYOPENCL_NO_CACHE": "1"})
    return folder / "t.clprof.captures"


def recorded(kernel):
    return json.loads(gzip.decompress((DATA / f"{kernel}.json.gz").read_bytes()))


@pytest.fixture
def measure(captures, tmp_path):
    def run(kernel, **changes):
        path = tmp_path / "answers.json.gz"
        path.write_bytes(gzip.compress(json.dumps(recorded(kernel) | changes).encode()))
        result = route(captures / kernel, REAL | {"ANSWERS": str(path)})
        result["notes"] = [note for note in result["notes"] if "Through CUDA" not in note]
        return result

    return run


def test_a_strided_store_gets_the_time_that_warps_wait_at_the_end(measure):
    result = measure("transpose")
    store = result["lines"][line_marked("strided")]
    assert (store["counted_sectors"], store["counted_ideal_sectors"]) == (32 * WARPS, 4 * WARPS)
    assert (store["file"], store["stall"]) == ("kernel.cl", "global_memory")
    assert store["share"] > 0.6
    assert sum(line["share"] for line in result["lines"].values()) == pytest.approx(1)
    assert result["figures"]["l2_bytes"] == (32 + 4) * 32 * WARPS
    assert result["figures"]["dram_read_bytes"] == pytest.approx(4 * 32 * WARPS, rel=0.01)
    assert result["notes"] == []


def test_a_bank_conflict_gets_the_time_of_those_queued_behind_it(measure):
    line = measure("conflict")["lines"][line_marked("conflict")]
    assert line["counted_local_requests"] == line["counted_ideal_local_passes"] == 32 * WARPS
    assert line["counted_local_passes"] == 32 * 32 * WARPS
    assert line["stall"] == "local_memory" and line["share"] > 0.7


def test_a_load_gets_the_time_of_the_line_that_uses_its_value(measure):
    lines = measure("gather")["lines"]
    load = line_marked("gather")
    assert lines[load]["share"] > 0.8
    assert sum(line["share"] for number, line in lines.items() if number > load) < 0.1


def test_all_of_an_image_kernels_time_has_a_line(measure):
    assert {line["file"] for line in measure("picture")["lines"].values()} == {"kernel.cl"}


def test_the_hit_rate_of_l2_is_that_of_its_lookups(measure):
    counts = {"lts__t_sectors_lookup_hit.sum": 300.0, "lts__t_sectors_lookup_miss.sum": 100.0}
    assert measure("transpose", count_kernel=counts)["figures"]["l2_hit_rate"] == 0.75
    assert (
        "l2_hit_rate"
        not in measure("transpose", count_kernel=dict.fromkeys(counts, 0.0))["figures"]
    )


def test_code_without_lines_keeps_its_figures(measure):
    result = measure("transpose", find_lines={})
    [line] = result["lines"].values()
    assert (line["file"], line["counted_sectors"]) == ("", 36 * WARPS)
    assert 0 < result["figures"]["achieved_occupancy"] <= 1


@pytest.mark.parametrize(
    ("failure", "cause"), [("crash", "process crashed"), ({"refusal": "busy"}, "busy")]
)
@pytest.mark.parametrize("action", ["sample_warps", "count_kernel", "count_instructions"])
def test_an_instrument_that_fails_leaves_the_others(measure, action, failure, cause):
    result = measure("transpose", **{action: failure})
    [note] = result["notes"]
    store = result["lines"][line_marked("strided")]
    assert cause in note
    assert {
        "sample_warps": store["stall"] is None,
        "count_kernel": "l2_bytes" not in result["figures"],
        "count_instructions": "counted_sectors" not in store,
    } == {name: name == action for name in ("sample_warps", "count_kernel", "count_instructions")}


def test_without_permission_the_cause_is_said_once_and_nothing_counts_as_measured(measure):
    refusal = {"refusal": "only administrators"}
    result = measure(
        "gather", sample_warps=refusal, count_kernel=refusal, count_instructions=refusal
    )
    assert " ".join(result["notes"]).count("only administrators") == 1
    assert (list(result["figures"]), result["lines"]) == (["time_ns"], {})


def test_another_output_through_cuda_gives_no_figures(measure):
    result = measure("transpose", open=recorded("transpose")["open"] | {"matches": [0, 2]})
    assert "its output is not that of OpenCL" in result["notes"][0]
    assert (list(result["figures"]), result["lines"]) == (["time_ns"], {})


def test_another_time_through_cuda_is_said(captures, tmp_path):
    answers = recorded("transpose")
    answers["open"]["duration_ns"] = 5e9
    (tmp_path / "a").write_bytes(gzip.compress(json.dumps(answers).encode()))
    result = route(captures / "transpose", REAL | {"ANSWERS": str(tmp_path / "a")})
    assert "Through CUDA the kernel takes 5.00 s" in result["notes"][0]


def test_a_driver_without_ptx_is_named(captures):
    assert "not PTX" in route(captures / "transpose", REAL, MEASURER)["notes"][0]


def test_damaged_machine_code_does_no_harm(measure):
    opened, chance = recorded("conflict")["open"], random.Random(1)
    for _ in range(4):
        cubin = bytearray.fromhex(opened["cubin"])
        for _ in range(300):
            cubin[chance.randrange(64, len(cubin))] = chance.randrange(256)
        result = measure("conflict", open=opened | {"cubin": cubin.hex()})
        assert sum(line["share"] for line in result["lines"].values()) < 1.001


def rewritten(purpose, folder, architecture="sm_90"):
    command = [TEST_BIN / "measured_ptx", purpose, folder]
    return subprocess.check_output(command, input=PTX.replace("sm_90", architecture), text=True)


def assemble(ptx, folder, architecture="sm_90"):
    (folder / "a.ptx").write_text(ptx.replace("sm_90", architecture))
    subprocess.run([PTXAS, f"-arch={architecture}", "a.ptx", "-o", "a"], cwd=folder, check=True)
    return (folder / "a").read_bytes()


def test_ptx_for_cuda_has_nothing_that_only_opencl_knows(captures):
    for folder in captures.iterdir():
        ptx = rewritten("cuda", folder)
        assert re.findall(r"\.entry (\w+)", ptx) == [folder.name]
        assert not re.findall(r"%envreg|\.ptr|\.const|texmode|\.\w+ref\b|\.metadata |suq", ptx)


def test_before_hopper_a_constant_argument_stays_in_constant_memory(captures):
    ptx = rewritten("cuda", captures / "lookup", "sm_86")
    numbers = re.search(r"\.const .* clprof_constant_0\[1024\] = {(.*)}", ptx)[1].split(",")
    table = struct.unpack("256f", bytes(map(int, numbers)))
    assert table == pytest.approx([i / 1021 for i in range(256)])
    assert ptx.count("ld.const") == 2 and "[lookup_param_0]" not in ptx


def test_any_name_of_a_file_gets_past_the_assembler(captures):
    ptx = PTX.replace('"kernel.cl"', r'"/a.const/my \303\251\\\"1.cl", 5, 6')
    command = [TEST_BIN / "measured_ptx", "cuda", captures / "lookup"]
    digits = '/a.const/my é\\"1.cl'.encode().hex()
    assert f'"{digits}", 5, 6' in subprocess.check_output(command, input=ptx, text=True)


def test_each_pair_of_an_image_and_a_sampler_gets_an_object(captures):
    edge, clamp, repeat, nearest, linear = "0x1131", "0x1132", "0x1133", "0x1140", "0x1141"
    assert re.findall(r"// binding (.*)", rewritten("cuda", captures / "picture")) == [
        f"0 texture 0 {edge} {linear}",
        f"0 texture 0 {clamp} {nearest}",
        f"0 texture 0 {repeat} {nearest}",  # the compiler's choice for a read without a sampler
        f"0 texture 0 {edge} {nearest}",  # for the width
        f"1 surface 0 {edge} {nearest}",
    ]


@needs_ptxas
@pytest.mark.parametrize("kernel", ["power", "lookup", "brief", "picture"])
def test_nvidias_assembler_takes_both_modules(captures, tmp_path, kernel):
    assert assemble(rewritten("cuda", captures / kernel), tmp_path)
    assert assemble(rewritten("cuda", captures / kernel, "sm_86"), tmp_path, "sm_86")
    survey = rewritten("survey", captures / kernel)
    # Only OpenCL's driver defines this function.
    assert assemble(survey.replace(".func  (", ".extern .func (", 1), tmp_path)


@needs_ptxas
@pytest.mark.parametrize("major", [7, 8, 9, 12])
def test_time_in_the_compilers_subroutine_goes_to_the_call(captures, measure, tmp_path, major):
    architecture = {7: "sm_75", 8: "sm_86", 9: "sm_90", 12: "sm_120"}[major]
    ptx = rewritten("cuda", captures / "power").replace("power", "transpose")
    cubin = assemble(ptx, tmp_path, architecture)
    symbols = subprocess.run(["readelf", "-sW", tmp_path / "a"], capture_output=True, text=True)
    start = int(re.search(r": (\w+) .* \$__internal", symbols.stdout)[1], 16)
    lines = {str(offset): ["/kernel.cl", offset // 16 + 1] for offset in range(0, start + 32, 16)}
    result = measure(
        "transpose",
        open=recorded("transpose")["open"] | {"cubin": cubin.hex(), "major": major},
        sample_warps={"transpose": {str(start + 16): {"wait": 10}}},
        count_instructions={},
        find_lines={"transpose": lines},
    )
    assert result["lines"] and all(0 < number <= start // 16 for number in result["lines"])
    assert sum(line["share"] for line in result["lines"].values()) == pytest.approx(1)
