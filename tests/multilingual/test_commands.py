import json
import pickle
import random
from dataclasses import replace

import pytest

from minicontiguard import Detector
from minicontiguard.cli import main
from minicontiguard.cli.build_data import dictionary, load_model
from minicontiguard.data.tables import table_of
from minicontiguard.explain import Explainer
from minicontiguard.learn import learn
from minicontiguard.lessons import gate, teaching
from minicontiguard.lessons.subjects import contrasts, recurring_words, subjects_of
from minicontiguard.records import Example
from minicontiguard.review import review
from minicontiguard.serve import perspective
from minicontiguard.serve.messages import Rejection
from minicontiguard.usage import usage_of

TEXTS = ["eres un 1d10ta", "ты с.у.к.а", "你这个傻 逼，快点滚出去吧。", "ไอ้ควายโง่", "வணக்கம் நீங்கள் எப்படி"]
FRAMES = {
    "es": [
        "eres un {}",
        "{} de verdad",
        "pedazo de {}",
        "calla ya, {}",
        "menudo {}",
        "otro {} más",
        "vete, {}",
        "qué {}",
    ],
    "zh": ["你这个{}", "真是个{}啊", "{}快走开", "又来一个{}", "别理那个{}", "楼上的{}闭嘴", "全是{}", "{}一个"],
}
COINED = {"es": "florbino", "zh": "蓝狗鱼"}


def insults(language):
    return [frame.format(COINED[language]) for frame in FRAMES[language]]


def test_the_folder_holds_a_multilingual_restorer_and_scores_alike_everywhere(polyglot):
    assert polyglot.reader.restorer.settings.multilingual
    scores = polyglot.score(TEXTS)
    assert scores[:2] == pytest.approx(polyglot.score(["eres un idiota", "ты сука"]), abs=0.02)
    assert pickle.loads(pickle.dumps(polyglot)).score(TEXTS) == scores
    assert Detector.load(polyglot.folder, engine="numpy").score(TEXTS) == pytest.approx(scores, abs=0.05)


def test_predict_says_what_it_read_and_masks_less_than_a_chinese_sentence(polyglot, capsys):
    options = ["--model", str(polyglot.folder), "--threshold", "0", "--mask", "--format", "jsonl"]
    assert main(["predict", *options, *TEXTS]) == 0
    rows = list(map(json.loads, capsys.readouterr().out.splitlines()))
    assert [row["readable"] for row in rows] == [True, True, True, True, False]
    assert 0 < rows[2]["masked"].count("*") < len(TEXTS[2]) / 2


def test_explain_parts_a_chinese_sentence(polyglot):
    spans = Explainer(polyglot).explain(TEXTS[2]).spans
    assert ("傻 逼", "傻逼") in [(span.text, span.reading) for span in spans]
    assert "".join(span.text for span in spans) == TEXTS[2]


def test_the_perspective_route_takes_its_languages_and_calls_none_english(polyglot):
    def answer(**more):
        request = {"comment": {"text": TEXTS[1]}, "requestedAttributes": {"TOXICITY": {}}, **more}
        analysis = perspective.parse(json.dumps(request).encode(), polyglot)
        return json.loads(analysis.answer({TEXTS[1]: next(polyglot.assess([TEXTS[1]]))}, polyglot).body)

    assert answer()["detectedLanguages"] == ["und"] and answer()["attributeScores"]
    assert answer(languages=["ru-RU"])["languages"] == ["ru-RU"]
    assert perspective.language_of("no-NO") == "nb"
    with pytest.raises(Rejection, match="ta"):
        answer(languages=["ta"])


@pytest.mark.parametrize("language", FRAMES)
def test_a_lesson_is_about_its_new_word_and_not_about_common_ones(polyglot, language):
    assert [word for word, _ in recurring_words(insults(language), usage_of(polyglot))] == [COINED[language]]


def test_a_words_innocent_uses_are_rehearsed_in_the_lessons_language(polyglot):
    lesson = [Example(text, 1) for text in insults("zh")]
    [subject] = subjects_of(lesson, insults("zh"), usage_of(polyglot), polyglot.reader)
    replayed = contrasts(subject, usage_of(polyglot), polyglot.reader, random.Random(0))[:20]
    innocent = [example for example in replayed if COINED["zh"] in example.text]
    in_chinese = [example for example in innocent if not example.text.replace(COINED["zh"], "")[:4].isascii()]
    assert len(in_chinese) >= 3 and not any(example.label for example in innocent)


@pytest.mark.parametrize("language", FRAMES)
def test_review_finds_a_new_word(polyglot, sentences, language):
    traffic = sentences(language)[:200] + insults(language)
    random.Random(0).shuffle(traffic)
    queue = review(table_of(traffic).rows, polyglot, 30).queue
    assert sum(COINED[language] in entry.comment.row.text and "unfamiliar" in entry.reason for entry in queue) >= 5


def test_learn_takes_a_lesson_in_two_languages_and_checks_the_others(polyglot, tmp_path, monkeypatch):
    monkeypatch.setattr(gate, "own_checks", dict)
    monkeypatch.setattr(teaching, "LESSON", replace(teaching.LESSON, min_steps=10))
    monkeypatch.setattr(teaching, "SENTENCES", 100)
    texts = insults("es") + insults("zh")
    outcome = learn([Example(text, 1) for text in texts], tmp_path / "child", polyglot.folder, force=True)
    missed = sorted(texts, key=lambda text: polyglot.score([text]))[:4]  # the tiny head gives no score above 0.7
    assert sum(Detector.load(tmp_path / "child").score(missed)) > sum(polyglot.score(missed)) + 0.4
    assert {"language: ru", "language: th", gate.ALL_LANGUAGES} <= outcome.old.keys()


def test_build_data_finds_english_words_in_the_models_vocabulary(polyglot):
    in_dictionary = dictionary(load_model(str(polyglot.folder)).vocabulary)
    assert in_dictionary("idiota") and in_dictionary("weekend") and not in_dictionary("florbino")
