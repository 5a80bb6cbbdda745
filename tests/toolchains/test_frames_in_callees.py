"""Inlined calls in functions that ptxas places inside a kernel, against the `.loc` directives of the PTX.

nvdisasm is no oracle here. From sm_90 on, it miscounts the rows of the line table after the start of such a function.
"""

import io
import re
import sys
from pathlib import Path

import pytest

from debugaudit.inspector import where
from support.command import run_json
from support.frame_oracles import output

SOURCE = """\
__device__ __forceinline__ float fetch(const float *p, int i) {
  return p[i * 3];
}
__device__ __forceinline__ float twice(const float *p, int i) {
  float a = fetch(p, i);
  return a + fetch(p, i + 7);
}
__device__ __noinline__ float deep(const float *p, int i) {
  float a = twice(p, i) * 2.f;
  return a * twice(p, i + 100);
}
__device__ __noinline__ float plain(const float *p, int i) {
  float a = p[i * 5];
  return a * twice(p, i + 200);
}
__device__ __noinline__ float shallow(const float *p, int i) {
  float a = fetch(p, i);
  return a * twice(p, i + 300);
}
__global__ void heat(float *o, const float *p, int n) {
  o[n] = deep(p, n) + plain(p, n + 1) + shallow(p, n + 2);
}
"""
# Each load is known by its displacement, which is 12 bytes for each step of `i`.
LINES_BY_DISPLACEMENT = {
    12 * 7: [2, 6, 9],
    12 * 100: [2, 5, 10],
    12 * 107: [2, 6, 10],
    12 * 200: [2, 5, 14],
    12 * 207: [2, 6, 14],
    12 * 300: [2, 5, 18],
    12 * 307: [2, 6, 18],
}
# In relocatable code this load follows the one of line 6. From sm_90 on, ptxas writes nothing where the code returns to
# an earlier call and the innermost line stays the same, so the table does not have the middle line.
WITHOUT_A_ROW = 12 * 200


def lines_in_ptx(ptx):
    """Map the displacement of each global load to the lines of its chain of calls."""
    chains, found, chain = {}, {}, []
    for text in ptx.splitlines():
        if loc := re.search(r"\.loc\s+1 (\d+) (\d+)(?:.*inlined_at 1 (\d+) (\d+))?", text):
            chain = chains[loc[1], loc[2]] = [int(loc[1]), *chains.get((loc[3], loc[4]), ())]
        elif load := re.search(r"ld\.global.*\+(\d+)\]", text):
            found[int(load[1])] = chain
    return found


@pytest.mark.parametrize("flags", ["sm_80", "sm_90", "sm_100", "sm_120", "sm_90 -rdc=true"])
def test_each_load_has_the_calls_that_the_ptx_gives_it(sh, need, flags):
    Path("heat.cu").write_text(SOURCE, encoding="utf-8")
    sh(f"nvcc -arch={flags} -lineinfo -ptx heat.cu")
    sh(f"nvcc -arch={flags} -lineinfo -cubin heat.cu")
    assert lines_in_ptx(Path("heat.ptx").read_text(encoding="utf-8")) == LINES_BY_DISPLACEMENT
    found = set()
    for section in output(need("nvdisasm"), "-c", "heat.cubin").split("\n.text.")[1:]:
        function = section.partition(":")[0]
        for offset, displacement in re.findall(r"/\*(\w+)\*/.* LDG?\.E.*\+(0x\w+)\]", section):
            place = where("heat.cubin", f"{function}+0x{offset}").places[0]
            assert not place.notes
            lines, wanted = [frame.line for frame in place.frames], LINES_BY_DISPLACEMENT[int(displacement, 16)]
            if "-rdc" in flags and int(displacement, 16) == WITHOUT_A_ROW:
                del lines[1:2]
                wanted = wanted[::2]
            assert lines == wanted
            found.add(int(displacement, 16))
    assert found == set(LINES_BY_DISPLACEMENT)
    assert "-rdc" in flags or "invalid-debug-metadata" not in run_json("heat.cubin", "--deep").rules


def test_an_offset_in_a_log_that_leads_into_padding_counts_from_the_kernel(sh, need, monkeypatch):
    source = SOURCE.replace(" + plain(p, n + 1) + shallow(p, n + 2)", "")
    Path("heat.cu").write_text(source, encoding="utf-8")
    sh("nvcc -arch=sm_90 -lineinfo -cubin heat.cu")
    offset = re.search(r"/\*(\w+)\*/.* LDG.*\+0x504\]", output(need("nvdisasm"), "-c", "heat.cubin"))[1]
    assert "padding" in where("heat.cubin", f"deep+0x{offset}").places[0].notes[0]
    log = f"========= at deep(const float *, int)+0x{offset}\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(log.encode())))
    (place,) = run_json("where", "heat.cubin", "-").json["places"]
    assert [frame["line"] for frame in place["frames"]] == LINES_BY_DISPLACEMENT[0x504]
