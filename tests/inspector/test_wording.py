import pytest

from debugaudit.inspector.wording import percent


@pytest.mark.parametrize(("share", "text"), [(0, "0%"), (0.001, "1%"), (7 / 13, "54%"), (0.999, "99%"), (1, "100%")])
def test_a_share_is_rounded_but_never_to_all_or_nothing(share, text):
    assert percent(share) == text
