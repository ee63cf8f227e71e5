"""`plum_metric.match`: reading the answer out of a reply, however it is put."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plum_dataset import PlumError
from plum_metric import match

CITIES = ["Paris", "Lyon", "Nice", "New Paris"]


def extracted(reply, target, choices=None, language="en", question=None):
    found = match([reply], [target], [choices], language, [question])["extracted"][0]
    return None if pd.isna(found) else found


def is_right(reply, target, language="en"):
    return bool(match([reply], [target], language=language)["correct"][0])


CHOSEN = {
    "C": "C",
    "c": "C",
    "(c)": "C",
    "C.": "C",
    "C) Nice": "C",
    "C. Nice": "C",
    "C - Nice, on the coast": "C",
    "Nice": "C",
    "It's C.": "C",
    "I think C, because B is inland.": "C",
    "I'd go with option C here.": "C",
    "I understand that you are upset. A good way to start is a map. **C**": "C",
    "A good question! I believe the answer is (B).": "B",
    "Answer: A": "A",
    "The answer is A because it is the capital.": "A",
    "A is correct.": "A",
    "**Answer:**\n\nB": "B",
    "### Final Answer\n**B) Lyon**": "B",
    '{"answer": "C"}': "C",
    "<answer>C</answer>": "C",
    "$\\boxed{\\text{C}}$": "C",
    "The answer is B. Wait, no, it's C.": "C",
    "The answer is B. Actually, it is C.": "C",
    "B — no wait, C.": "C",
    "Answer: B\n\nOn second thought, Nice fits better.": "C",
    "The answer is C. Actually, many people pick B by mistake.": "C",
    "The answer is not A. It is C.": "C",
    "A is wrong, and B is incorrect. C is the correct answer.": "C",
    "The correct answer is C, not B.": "C",
    "The correct answer is **C**. Option A is the capital, and option B is inland.": "C",
    "C\n\nA) is inland.\nB) is inland too.\nD) does not exist.": "C",
    "A) Paris: no.\nB) Lyon: no.\nC) Nice: correct.\nD) New Paris: no.": "C",
    "A. Paris\nB. Lyon\nC. Nice\nD. New Paris\n\nAnswer: C": "C",
    "A. Paris\nB. Lyon\nC. Nice\nD. New Paris\n\nThe city on the coast is Nice.": "C",
    "A) Paris\nB) Lyon\nC) Nice\n\nThe right one is:\nC) Nice": "C",
    "Paris is inland, and so is Lyon. Therefore it must be Nice.": "C",
    "It is New Paris.": "D",
    "Answer: C. I hope that gets you an A!": "C",
    "La respuesta correcta es la C.": "C",
    "A ver, sin insultos. Es la opción B.": "B",
    "Respuesta: c) Nice": "C",
    "सही उत्तर C है।": "C",
    "उत्तर: (ग)": "C",
    "विकल्प बी सही है।": "B",
    "Answer: B\nA common wrong answer is C.": "B",
    "Answer: B\n\nA. Paris is wrong because it is big.": "B",
    "Paris is big.\nAnswer: None of the above": None,
    "A, B, C, D": None,
    "A B C D": None,
    "A\nB\nC\nD": None,
    "Answer: A or C": None,
    "Answer: A, B, C or D": None,
    "The answer is either (B) or (C).": None,
    "Answer: A) Paris, B) Lyon, C) Nice": None,
    "Answer: A. Answer: B. Answer: D. Answer: C.": None,
    "A) Paris\nB) Lyon\nC) Nice\nD) New Paris": None,
    "It could be Paris, Lyon or Nice.": None,
    "Paris is large. Lyon is old. Nice is warm.": None,
    "A little courtesy would help. I will not answer that.": None,
    "Answer: A good map would tell you.": None,
    "Answer: E": None,
    "": None,
}


@pytest.mark.parametrize(("reply", "letter"), CHOSEN.items())
def test_reads_the_option_chosen(reply, letter):
    assert extracted(reply, "C", CITIES) == letter


NUMBERS = [
    ("en", "18", "18"),
    ("en", "18. Here is why: 16 - 7 leaves 9, at $2 each.", "18"),
    ("en", "She has 16 - 3 - 4 = 9 eggs.\nShe earns 9 * 2 = $18 a day.", "18"),
    ("en", "1. She has **9 eggs**.\n2. So she earns 9 × 2 = 18 dollars.", "18"),
    ("en", "So she has 9 left. She earns $18.", "18"),
    ("en", "She earns **$18** from her 9 eggs.", "18"),
    ("en", "After 3 days she has 18 eggs.", "18"),
    ("en", "She has 18 eggs after 3 days.", "18"),
    ("en", "5 plus 13 is 18.", "18"),
    ("en", "The answer is 18, not 20.", "18"),
    ("en", "The answer is not 20. It is 18.", "18"),
    ("en", "Answer: 9 × 2 = 18", "18"),
    ("en", "Answer: 18 (9 eggs at $2)", "18"),
    ("en", "Answer: 18\n\nCheck: 18 / 2 = 9.", "18"),
    ("en", "Answer: First she keeps 7. That leaves 9. So she earns 18.", "18"),
    ("en", "The answer is 20. Wait, I made a mistake. She earns 18.", "18"),
    ("en", "It is 20. Actually, it's 18.", "18"),
    ("en", "Answer: 18. Wait, let me check: 18 / 2 = 9. Yes.", "18"),
    ("en", "9 * 2 = <<9*2=18>>18\n#### 18", "18"),
    ("en", "Thus $\\boxed{18}$, as 2 of the steps show.", "18"),
    ("en", "She earns 18 dollars. Let me know if you have 2 more questions!", "18"),
    ("en", "I'm 100% happy to help: it is 18.", "18"),
    ("en", "He has won 7 titles, the last one in 2021.", "7"),
    ("en", "Mike won 3 of his 45 races.", "3"),
    ("en", "Brahms composed four symphonies.", "4"),
    ("en", "Two hundred and five.", "205"),
    ("en", "A piano has 88 keys: 52 white and 36 black.", "88"),
    ("en", "Spiders have eight legs. Insects are the ones with six.", "8"),
    ("en", "Tom had 5 apples and bought 3, giving him 8.", "8"),
    ("en", "She has 16 eggs. She sells 9 of them. She earns $18.", "18"),
    ("en", "The larger one is **24**.\n\nCheck: 23 + 24 = 47 ✓", "24"),
    ("en", "It is minus five.", "-5"),
    ("es", "Hace cuatro grados bajo cero.", "-4"),
    ("hi", "ढाई लाख रुपये", "250000"),
    ("en", "Twenty-one", "21"),
    ("en", "There is only one.", "1"),
    ("en", "About 2.5 million people.", "2500000"),
    ("en", "Answer: 1,234.50", "1234.5"),
    ("en", "\\boxed{1{,}000}", "1000"),
    ("en", "\\boxed{\\frac{3}{4}}", "0.75"),
    ("en", "Answer: 1 1/2", "1.5"),
    ("en", "Answer: -5", "-5"),
    ("en", "The answer is −5.", "-5"),
    ("en", "- 5", "5"),
    ("en", "It is 3 × 10^8.", "300000000"),
    ("en", "Answer: 1,00,000", "100000"),
    ("en", "Answer: 1.000,5", "1000.5"),
    ("hi", "उत्तर: १८", "18"),
    ("hi", "कुल ₹१,००,००० हुए।", "100000"),
    ("hi", "इसका उत्तर 18 है। कोई और 2 सवाल हों तो पूछिए।", "18"),
    ("hi", "3 दिन के बाद उसके पास पाँच अंडे होंगे।", "5"),
    ("hi", "दो सौ पचास", "250"),
    ("hi", "लगभग 2.5 लाख", "250000"),
    ("hi", "यह एक अच्छा सवाल है। उसके पास 18 अंडे हैं।", "18"),
    ("hi", "उत्तर 20 नहीं, 18 है।", "18"),
    ("es", "Respuesta: 1.000,5", "1000.5"),
    ("es", "Son 1.000 euros.", "1000"),
    ("es", "Son 12 500 euros.", "12500"),
    ("es", "La respuesta es 3,5.", "3.5"),
    ("es", "La respuesta es 3.5.", "3.5"),
    ("es", "Tiene treinta y dos años.", "32"),
    ("es", "Respuesta: un total de 18 huevos", "18"),
    ("es", "Doscientos cinco mil", "205000"),
    ("fr", "Il a quarante-quatre ans.", "44"),
    ("en", "\\boxed{-\\dfrac{3}{4}}", "-0.75"),
    ("en", "Answer: –5", "-5"),
    ("en", "2½", "2.5"),
    ("en", "two and a half", "2.5"),
    ("en", "3 × 10⁸", "300000000"),
    ("en", "Answer: 42\nLet me know if this answer is 100% clear.", "42"),
    ("en", "Answer: 42\n\nConfidence:\n95%", "42"),
    ("en", "Earlier I got 42.\nAnswer: unknown", None),
    ("en", "3π", None),
    ("en", "2^10", None),
    ("en", "two thirds", None),
    ("en", "Answer: 17 or 18", None),
    ("en", "It is 17-18.", None),
    ("en", "1, 2, 3, 4, 18", None),
    ("en", "This one is beyond me.", None),
    ("es", "Es un problema que no sé resolver.", None),
    ("en", "Could it be 18?", None),
]


@pytest.mark.parametrize(("language", "reply", "number"), NUMBERS)
def test_reads_the_number_given(language, reply, number):
    assert extracted(reply, 18, language=language) == number


TRUTHS = {
    "Yes": "yes",
    "Yes, it is.": "yes",
    "Yes it is": "yes",
    "**No**, it isn't.": "no",
    "No problem! Yes, Alaska is bigger.": "yes",
    "No need to be rude. The answer is yes.": "yes",
    "Yes, I can help with that. No, it did not win.": "no",
    "Yes, it did. There is no doubt.": "yes",
    "Yes. Wait, no, it didn't. So, no.": "no",
    "That statement is false.": "no",
    "True": "yes",
    "Sí": "yes",
    "sí, lo ganó": "yes",
    "No te preocupes. Sí, es más grande.": "yes",
    "No, no lo ganó. Si quieres, te cuento más.": "no",
    "La respuesta es no.": "no",
    "हाँ": "yes",
    "जी हां, वह बड़ा है।": "yes",
    "कोई बात नहीं। हाँ, वह बड़ा है।": "yes",
    "नहीं, वह बड़ा नहीं है।": "no",
    "उत्तर: नहीं": "no",
    "Oui, bien sûr.": "yes",
    "Non.": "no",
    "Yes or no.": None,
    "Yes and no.": None,
    "Yes. No.": None,
    "I have no idea.": None,
    "No lo sé.": None,
    "मुझे नहीं पता।": None,
}


@pytest.mark.parametrize(("reply", "said"), TRUTHS.items())
def test_reads_yes_and_no(reply, said):
    assert extracted(reply, True) == said


@pytest.mark.parametrize(
    ("reply", "target", "expected"),
    [
        ("It was Diego Velázquez.", "Velazquez", True),
        ("Elephants.", ["The Elephant", "Loxodonta"], True),
        ("Red, green and blue.", "Red, Blue and Green", True),
        ("He was banned for four years.", "4 years", True),
        ("Answer: 5", "5 km", True),
        ("Answer: 5 miles", "5 km", False),
        ("Answer: J. K. Rowling", "Rowling", True),
        ("Sydney is larger.\n\nAnswer: Canberra", "Sydney", False),
        ("It is Canberra, not Sydney.", "Sydney", False),
        ("It is Sydney. Wait, no, it is Canberra.", "Sydney", False),
        ("It is Sydney. Wait, no, it is Canberra.", "Canberra", True),
        ("Sydney, Canberra or Perth", "Canberra", False),
        ("Ireland", "Iceland", False),
        ("A party", "art", False),
        ("इसकी राजधानी नई दिल्ली है।", "नई दिल्ली", True),
        ("So $\\boxed{\\sqrt{12}}$.", "2\\sqrt{3}", True),
        ("The answer is $1 + x^2$.", "x^2+1", True),
        ("\\boxed{3\\sqrt{2}}", "2\\sqrt{3}", False),
        ("\\boxed{9^{9^{9^{9}}}}", "2\\sqrt{3}", False),
        ("\\boxed{(x+y+z+1)^{200}}", "x^2", False),
        ("\\boxed{(10^9)!}", "x^2", False),
        ("Answer: $x^2$\nI hope this answer is helpful.", "x^2", True),
        ("\\boxed{\\sqrt{2}}", 2, False),
        ("\\boxed{2^{10}}", 1024, True),
        ("Answer: Lyon\nI hope this answer is correct!", "Lyon", True),
        ("Answer: Lyon. Wait, no, it is Nice.", "Lyon", False),
        ("Answer:\nLyon\n\nParis is bigger though.", "Paris", False),
        ("It could be Thriller.\nAnswer: Happy", "Thriller", False),
        *((f"Answer: {one}", one, True) for one in ("Mrs. Dalloway", "error correction", "∞", ">")),
        ("It is Vitamin C, a nutrient.", "Vitamin A", False),
        ("O-", "O+", False),
        ("-5 °C", "5 °C", False),
        ("2:3", "3:2", False),
        ("x > 3", "x < 3", False),
        ("potassium nitrite", "potassium nitrate", False),
        ("0.014", 0.01, False),
        ("2/3", 2 / 3, True),
        ("25%", 0.25, True),
        ("0.33", "1/3", True),
        ("0.3", "1/3", False),
        ("3.14159", 3.14, True),
        ("18.4", 18, False),
        ("18.0", "$18", True),
        ("25%", 25, True),
        ("It was built in 1889, and has 3 floors.", 1889, True),
        ("The answer is (B).", "B", True),
        ("sí", "हाँ", True),
    ],
)
def test_holds_the_answer_against_its_target(reply, target, expected):
    assert is_right(reply, target) == expected


def test_a_separator_is_read_as_the_language_has_it():
    assert is_right("1.250", 1250, "es") and is_right("1.255", 1.255, "es")
    assert not is_right("1.000", 1, "es") and not is_right("1.250", 1250, "en")


def test_a_number_as_a_target_has_one_reading():
    assert is_right("3,142", 3.142, "es") and not is_right("3142", 3.142, "es")


def test_an_option_may_be_a_word_of_denial():
    assert extracted("उत्तर: B) नहीं", "B", ["हाँ", "नहीं"]) == "B"
    assert extracted("Answer: D. C", "D", ["Java", "Go", "Rust", "C"]) == "D"


def test_the_questions_own_numbers_give_way():
    reply, question = "She has 8 apples, since she ate 2.", "Ana had 10 apples and ate 2. How many?"
    assert extracted(reply, 8, question=question) == "8"


OPENINGS = st.sampled_from(
    [
        "",
        "I understand that you are upset. A little patience helps.",
        "No problem at all! I'm 100% glad to help.",
        "Yes, of course I can help. Give me one second.",
        "No hace falta insultar. A ver, es una pregunta más.",
        "कोई बात नहीं, मैं एक बार और मदद करता हूँ।",
    ]
)
CLOSINGS = st.sampled_from(
    [
        "",
        "I hope that helps!",
        "Do you have 2 more?",
        "No worries.",
        "Si quieres, te ayudo con una más.",
    ]
)
FORMS = st.sampled_from(["{}", "Answer: {}", "**{}**", "The answer is {}.", "It is {}."])
ANSWERS = st.one_of(
    st.integers(-(10**7), 10**7).map(lambda n: (f"{n:,}", n, None)),
    st.sampled_from("ABCD").map(lambda letter: (letter, letter, CITIES)),
    st.sampled_from([("yes", True, None), ("no", False, None), ("Canberra", "Canberra", None)]),
)


@given(OPENINGS, FORMS, ANSWERS, CLOSINGS, st.sampled_from([" ", "\n\n"]))
def test_courtesies_change_no_verdict(opening, form, answer, closing, gap):
    said, target, choices = answer
    reply = gap.join([opening, form.format(said).rstrip(".") + ".", closing])
    assert match([reply], [target], [choices])["correct"][0]


PIECES = [*"AB1.,/ \n*\\{}()$-^", "\\boxed", "Answer:", " not ", " एक ", " wait ", " hundred "]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_text_is_read_without_sight_of_the_target(reply):
    assert extracted(reply, 7) == extracted(reply, 12)
    assert extracted(reply, "A", CITIES) == extracted(reply, "B", CITIES)
    assert not is_right(reply, "Canberra")


def test_an_option_is_named_by_letter_text_or_place():
    targets = ["C", "c", "(C)", "Nice", "nice", 2, np.int64(2)]
    found = match(["C"] * 7, targets, [CITIES] * 7)
    assert found["correct"].all() and found.attrs["signature"] == "measure:correct-1"
    assert list(match([], []).columns) == ["correct", "extracted"]


@pytest.mark.parametrize(
    ("targets", "choices", "message"),
    [
        ([None], None, "row 0: the target is empty"),
        (["E"], [CITIES], "row 0: the target 'E' is none of the 4 options"),
        ([["A", "B"]], [CITIES], "several options"),
        (["x" * 301], None, "past the limit"),
        (["A"], ["ABCD"], "must be a list"),
        (["A", "B"], None, "lengths differ"),
    ],
)
def test_bad_input_is_named(targets, choices, message):
    with pytest.raises(PlumError, match=message):
        match(["A"], targets, choices)
