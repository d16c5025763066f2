import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minicontiguard.restore import Edit, Restoration


@pytest.mark.parametrize(
    ("text", "word", "origin"),
    [
        ("oh (cl0wn), no", "clown", "cl0wn"),
        ("you [b]clown[/b] you", "clown", "clown"),
        ("a cl[b]0w[/b]n here", "clown", "cl[b]0w[/b]n"),
        ("ok youstupidclown", "stupid", "stupid"),
        ("www.youstupidclown.com", "stupid", "stupid"),
        ("a s t u p i d one", "stu", "s t u p i d"),
        ("go👍team", "team", "team"),
    ],
)
def test_a_word_maps_to_no_more_than_it_came_from(shipped, text, word, origin):
    restored = shipped.restore(text)
    start = restored.text.index(word)
    assert text[slice(*restored.origin(start, start + len(word)))] == origin


def edits_of(text, data):
    cuts = sorted(data.draw(st.sets(st.integers(0, len(text)), max_size=8)))
    spans = zip(cuts[::2], cuts[1::2], strict=False)
    return [Edit(start, end, data.draw(st.text("XY ", max_size=3))) for start, end in spans]


def applied(text, edits):
    for start, end, meant in reversed(edits):
        text = text[:start] + meant + text[end:]
    return text


@given(st.data())
@settings(derandomize=True, deadline=None, max_examples=100)
def test_two_rounds_of_edits_make_one_and_untouched_characters_map_to_themselves(data):
    text = "abcdefghijklmnop"
    first = Restoration.of(text, edits_of(text, data))
    second = edits_of(first.text, data)
    both = first.then(second)
    assert both.text == applied(first.text, second) == applied(text, both.edits)
    for n, char in enumerate(both.text):
        if char.islower():
            assert both.origin(n, n + 1) == (text.index(char), text.index(char) + 1)
