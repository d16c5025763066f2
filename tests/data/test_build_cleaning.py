import pytest

from minicontiguard.data.build.comments import Comment, clean, read_comments, without_private, without_repeats


def cleaned(*rows, dictionary="you are a good an friend", longest=10):
    comments = [Comment(str(n), text, label, ()) for n, (text, label) in enumerate(rows)]
    kept, tally = clean(comments, dictionary.split().__contains__, {"idiot"}, longest)
    return [comment.text for comment in kept], tally


@pytest.mark.parametrize(
    "detail",
    [
        "jo.bloggs+x@mail.example.org",
        "idiot.jo@example.org",
        "@jo_99",
        "/u/jo-bloggs",
        "User:Jo",
        "user talk:Jo_Bloggs",
        "Special:Contributions/192.0.2.7",
        "192.0.2.7",
        "2001:db8::8a2e:370:7334",
        "https://example.org/~jo?id=3",
    ],
)
def test_private_details_go(detail):
    assert without_private(f"ask {detail} today", {"idiot"}).split() == ["ask", "today"]


def test_an_address_goes_even_when_it_touches_a_word():
    assert without_private("I have retired.192.0.2.7", set()) == "I have retired. "


@pytest.mark.parametrize(
    "text",
    [
        "you @sshole",
        "b@stard.go away",
        "f@ck",
        "@bastard",
        "at 21:51:07 on v1.2.3",
        "bad::face",
        "you/they",
        "user: no",
    ],
)
def test_what_only_looks_private_stays(text):
    assert without_private(text, {"asshole", "bastard"}) == text


@pytest.mark.parametrize(
    ("text", "once"),
    [
        ("Go away! go away, GO AWAY go away now", "Go away! now"),
        ("well ha ha ha ha\n\nyes", "well ha yes"),
        ("a b c a b c a b c a b", "a b c a b"),
        ("very very good, very good", "very very good, very good"),
        pytest.param("spam " * 50_000, "spam", id="flood"),
    ],
)
def test_repeats_are_cut_to_one_copy(text, once):
    assert without_repeats(text) == once


def test_a_misspelt_insult_is_neither_corrected_nor_removed():
    assert cleaned(("You are an idiiot", 1), ("idiot", 1)) == (["You are an idiiot", "idiot"], {})


def test_gibberish_goes_but_words_that_two_comments_use_are_known():
    texts, tally = cleaned(("you qwfp zxcv", 0), ("good sockpuppet", 0), ("a sockpuppet", 1))
    assert texts == ["good sockpuppet", "a sockpuppet"] and tally == {"left out for unknown words": 1}


def test_duplicates_leave_one_copy_or_none_if_their_labels_disagree():
    texts, tally = cleaned(("Good friend", 0), ("good, friend! @jo", 0), ("you are", 0), ("You are.", 1))
    assert texts == ["Good friend"] and tally == {"had private details removed": 1, "left out as duplicates": 3}


def test_empty_and_long_comments_go():
    texts, tally = cleaned(("12 !!", 0), ("you are a friend", 0), ("a" * 61, 1), ("a a a a friend", 0), longest=3)
    assert texts == ["a friend"]
    assert tally == {"left out for having no words": 1, "left out as too long": 2, "had repeats cut": 1}


def test_a_disguised_row_gives_its_original_and_a_row_without_an_id_its_number(tmp_path):
    (tmp_path / "a.csv").write_text("comment_text,pert_comment_text,toxic,insult\nidiot,id10t,1,1\n")
    assert read_comments(tmp_path / "a.csv") == [Comment("1", "idiot", 1, (None, None, None, 1, None))]
