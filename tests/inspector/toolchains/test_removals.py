"""A fix that removes a flag never leaves behind the option that passed it on, which would take the next argument."""

import re

import pytest

from support.command import run_json
from support.samples import SAMPLES

PASSED_ON = {
    "clang": ("-Xarch_device", "-Xarch_host"),
    "nvcc": ("-Xptxas",),
}
CAN_BE_PASSED_ON = {"clang": r"-g.*|-O0", "nvcc": r"-lineinfo|--generate-line-info"}


@pytest.mark.parametrize("policy", ["--require lines", "--require full", "--max lines", "--max none"])
def test_the_longer_spelling_is_removed_first(policy):
    checked = 0
    for path in sorted((*SAMPLES.glob("nvidia/bin/*"), *SAMPLES.glob("llvm-offload/bin/*"))):
        result = run_json(path, *policy.split())
        compilers = {image["compiler"] and image["compiler"]["name"] for image in result.images}
        if len(compilers) != 1 or (compiler := compilers.pop()) not in PASSED_ON:
            continue
        for remove in (
            item["fix"][step]["remove"] for item in result.json["diagnoses"] for step in ("compile", "link")
        ):
            for index, flag in enumerate(remove):
                if re.fullmatch(CAN_BE_PASSED_ON[compiler], flag):
                    assert {f"{option} {flag}" for option in PASSED_ON[compiler]} <= set(remove[:index]), path.name
                    checked += 1
    assert checked
