import pytest

from tools.harshness import edit_distance, measure


@pytest.mark.parametrize(
    ("before", "after", "distance"),
    [("kitten", "sitting", 3), ("", "abc", 3), ("abc", "", 3), ("same", "same", 0), ("form", "from", 2)],
)
def test_edit_distance(before, after, distance):
    assert edit_distance(before, after) == distance


def test_a_row_worked_by_hand():
    assert measure("insert", [("ab cd ef g", "a##b cd e!f g")]) == ["50%", "1.5", "1.30"]
