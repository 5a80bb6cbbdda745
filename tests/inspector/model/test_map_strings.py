"""A copy of a result has the values of the result."""

from debugaudit.inspector.model.image_details import FunctionDetail
from debugaudit.inspector.model.map_strings import map_strings
from debugaudit.inspector.scan.packed_details import PackedDetails


def test_records_that_exist_only_while_they_are_looked_at():
    sizes = [40, 1, 1] * 20  # so that the memory of one image's records is free for those of a later one
    images = [{f"k{n}": FunctionDetail(1.0, None, 100 * at + n) for n in range(size)} for at, size in enumerate(sizes)]
    assert map_strings(list(map(PackedDetails, images)), lambda _, texts: texts) == images
