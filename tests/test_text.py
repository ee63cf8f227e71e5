"""Markdown, sentences, words and syllables."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from plum_dataset import open_corpus
from plum_metric.text.language import foreign_share, may_be_in_any_language
from plum_metric.text.markdown import parse, prose_places
from plum_metric.text.mending import units_of
from plum_metric.text.words import spoken_syllables, syllables, words_of

MARKDOWN = r"""# Rust 🦀

Iron reacts with *oxygen*. See [the guide](https://example.org/a.b) or www.example.org.

1. **Water**: It speeds the reaction up.
2. Salt
   - Dr. Volta paid $5 and $10 for it.

| Metal | Rusts |
|---|---|
| Iron | Yes. Always |

```python
print("a. B")
```

The rate is $k_1 \cdot t$ or \(2^n\) at most.

$$
x = 1
$$
"""


def test_layout_is_not_read_as_sentences():
    assert [(unit.kind, unit.text) for unit in parse(MARKDOWN, "en")] == [
        ("fragment", "Rust"),
        ("sentence", "Iron reacts with oxygen."),
        ("sentence", "See the guide or X."),
        ("fragment", "Water"),
        ("sentence", "It speeds the reaction up."),
        ("phrase", "Salt"),
        ("sentence", "Dr. Volta paid $5 and $10 for it."),
        ("fragment", "Metal, Rusts"),
        ("fragment", "Iron, Yes. Always"),
        ("code", 'print("a. B")'),
        ("sentence", "The rate is X or X at most."),
        ("code", r"k_1 \cdot t"),
        ("code", "2^n"),
        ("code", "x = 1"),
    ]


@pytest.mark.parametrize(
    ("language", "text", "sentences"),
    [
        ("hi", "डॉ. रमन आए। वे बोले।फिर गए॥", ["डॉ. रमन आए।", "वे बोले।", "फिर गए॥"]),
        ("hi", "१. यह ठीक है | वह भी ठीक है |", ["यह ठीक है।", "वह भी ठीक है।"]),
        ("es", "Vive en EE. UU. desde 1990. ¿Cómo?", ["Vive en EE. UU. desde 1990.", "¿Cómo?"]),
        (
            "en",
            "It costs 3.5 pence,\nor so.\nRain falls",
            ["It costs 3.5 pence, or so.", "Rain falls"],
        ),
        ("en", "1984.", ["1984."]),
        ("en", "a) One\nb) Two", ["One", "Two"]),
        ("en", "It is:\n\\[\na\n- b\n\\] So far.", ["It is:", "X So far.", "a - b"]),
        ("en", '"' + "We go there every day. " * 10 + '"', ["We go there every day."] * 10),
        ("en", "• First 🎉!\r\n• Second<br>Third", ["First!", "Second", "Third"]),
    ],
)
def test_sentences(language, text, sentences):
    assert [unit.text for unit in parse(text, language)] == sentences


@pytest.mark.parametrize(
    "layout",
    [
        "    {}",
        "[a]: b '{}'",
        "<div>{}</div>",
        "<!-- {} -->",
        "`{}`",
        "![{}](a)",
        "```{}",
        "$${}$$",
    ],
)
def test_no_layout_hides_words(layout):
    units = parse("Fine.\n\n" + layout.format("you utter fool"), "en")
    assert "utter" in [word for unit in units for word in unit.words]


@given(st.text("ab1 \n*_#|-`$\\()[]<>!.।क्ि🎉", max_size=60), st.sampled_from(["en", "hi", "es"]))
def test_any_text_parses_into_units_with_words(text, language):
    for unit in parse(text, language) + units_of(text, language):
        assert unit.words and unit.words == words_of(unit.text)


@pytest.mark.parametrize(
    ("language", "text", "sentences"),
    [
        ("en", "Do this: 1. Boil it. 2. Add the tea.", ["Do this:", "Boil it.", "Add the tea."]),
        ("en", "1. Boil it 2. Add tea 3. Wait", ["Boil it", "Add tea", "Wait"]),
        ("hi", "चरण: १. पानी उबालें। २. चाय डालें।", ["चरण:", "पानी उबालें।", "चाय डालें।"]),
        (
            "en",
            "The first is 1. The next is 2. Done",
            ["The first is 1.", "The next is 2.", "Done"],
        ),
        ("en", "1. Add 1 to get 2. Then stop.", ["Add 1 to get 2.", "Then stop."]),
        ("en", "```\n1. a. 2. b\n```", ["1. a. 2. b"]),
        ("hi", "उसने बी.एससी. और पीएच.डी. की। फिर गई।", ["उसने बीएससी और पीएचडी की।", "फिर गई।"]),
        ("en", "|a|b|\n|-|-|\n|1|2|you fool|", ["a, b", "1, 2,you fool"]),
    ],
)
def test_inline_lists_degrees_and_stray_cells_are_mended(language, text, sentences):
    assert [unit.text for unit in units_of(text, language)] == sentences


def test_a_unit_knows_what_it_stands_under():
    text = "## Tea\nSteps:\n1. **Boil**: Use a pan.\n   - no lid\n\nEnjoy it hot."
    text += "\n\n|a|b|\n|-|-|\n|1|2|"
    units = {unit.text: unit for unit in parse(text, "en")}
    assert units["Use a pan."].leads == units["no lid"].leads == ("Steps:", "Boil")
    assert (units["Enjoy it hot."].leads, units["1, 2"].headed) == (("Tea",), "a: 1; b: 2")


def test_a_courtesy_is_not_all_the_prose_of_a_list():
    units = parse("# Buy\n- red lentils\n- two onions\n- fresh ginger\n\nHope this helps!", "en")
    assert prose_places(units) == [1, 2, 3, 4]


def test_words_keep_their_vowel_signs_and_apostrophes():
    assert words_of("किताबें हिन्दी, it's 3.5 Años") == ("किताबें", "हिन्दी", "it's", "3.5", "años")


@pytest.mark.parametrize(
    ("language", "counts"),
    [
        ("en", {"the": 1, "make": 1, "table": 2, "wanted": 2, "jumped": 1, "boxes": 2, "water": 2}),
        ("es", {"ciudad": 2, "país": 2, "poeta": 3, "que": 1, "reacción": 3, "agua": 2, "y": 1}),
        ("hi", {"घर": 1, "कमल": 2, "हिन्दी": 2, "मित्र": 2, "आई": 2, "पेड़": 1, "विद्यालय": 3}),
    ],
)
def test_syllables(language, counts):
    assert {word: syllables(word, language) for word in counts} == counts


def test_only_a_sure_detection_counts_as_foreign():
    def share(text, language):
        return foreign_share(parse(text, language), language)

    assert share("El hierro reacciona con el oxígeno y forma una capa de óxido.", "en") == 1
    assert share("Iron reacts with oxygen and water to form rust.", "hi") == 1
    assert share("- Red lentils\n- Two onions\n- Fresh ginger", "hi") == 1
    assert share("Escherichia coli, Salmonella enterica, Vibrio cholerae", "en") == 0
    assert share("42. Paris.\n```\nprint the value of this variable\n```", "es") == 0


def test_hindi_drops_the_schwa_inside_a_word():
    counts = {"करना": 2, "समझना": 3, "सरकार": 2, "लड़की": 2, "कमल": 2, "मित्र": 2, "किताबें": 3}
    assert {word: spoken_syllables(word, "hi") for word in counts} == counts


def test_only_a_request_for_another_language_allows_one():
    allowed = {
        "How do you say good morning in French?": "en",
        "Translate this: the cat sleeps.": "en",
        "Escribe un correo en inglés para mi jefe.": "es",
        "इस वाक्य को अंग्रेज़ी में लिखो।": "hi",
    }
    others = {"Explain the role of wine in French cooking.": "en", "Responde en español.": "es"}
    others |= {one.prompt: one.language for one in open_corpus().prompts}
    assert all(map(may_be_in_any_language, allowed, allowed.values()))
    assert not any(map(may_be_in_any_language, others, others.values()))
