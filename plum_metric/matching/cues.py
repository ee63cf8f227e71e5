"""The words by which a reply gives, stresses, denies or takes back an answer.

All languages are listed together, since a model may answer in another than it was asked in.
"""

import regex


def _words(*alternatives: str) -> str:
    return rf"\m(?<!')(?:{'|'.join(alternatives)})(?![\w'])"


def _pattern(text: str) -> regex.Pattern[str]:
    return regex.compile(text, regex.IGNORECASE)


# `\boxed{...}` is rewritten between these.
BOX_START, BOX_END = "⟦", "⟧"
# What may stand around an answer without being part of it.
MARKS = " \t*_`\"'“”‘’«»()[]{}<>⟦⟧#>:=.,;!¡।|~≈€£₹-–—→✅✓✔"

_ANSWER = "answer|ans|respuesta|r[ée]ponse|antwort|risposta|resposta|उत्तर|जवाब"
_RIGHT = r"correct|right|best|final|closest|correcta|correcto|सही|अंतिम"
_OPTION = "option|choice|letter|opci[óo]n|alternativa|letra|inciso|विकल्प"
_IS = r"is|was|would be|should be|must be|will be|appears to be|es|ser[íi]a|est|ist|है|होगा"
_MARKUP = r"""[\s*_"'`]*+"""

# Labels the answer, as a run asks a model to. Nothing but second thoughts outweighs that.
LABELS = _pattern(
    rf"(?<!(?:wrong|incorrect) ){_words(_ANSWER)}(?: (?:{_RIGHT}))?{_MARKUP}[:：]"
    rf"|{_words('final answer is|respuesta final es')}|{BOX_START}"
)
# Announces an answer, which may follow at once or later in the sentence.
ANNOUNCES = _pattern(
    "(?<!(?:wrong|incorrect|this|that|esta|यह) )"
    + _words(
        rf"(?:{_ANSWER}|(?:{_RIGHT}) (?:{_OPTION}|one)|(?:{_OPTION}) (?:{_RIGHT}))"
        rf"(?: (?:{_RIGHT}|here|to (?:\S+ ){{1,2}}(?:question|problem)|a \S+ pregunta))?"
    )
    + rf"{_MARKUP}(?:[:=>：–—]|-\s|{_words(_IS)})|^#### (?=[\d$-]\S*$)|{BOX_START}"
)
# Announces one only if it follows at once.
INTRODUCES = _pattern(
    _words(
        _ANSWER,
        rf"(?:{_RIGHT}) (?:{_OPTION})",
        r"(?:go|going|stick) with|i(?:'d|'ll| would| will)? (?:choose|pick|select|say)",
        "my (?:choice|pick) is|elijo|escojo|me quedo con|make that|i meant?",
    )
)
# Leads up to an answer less firmly.
POINTS_TO = _pattern(
    _words(
        rf"it's|that's|(?:it|that) (?:{_IS})|i (?:think|believe)|would be|closest to",
        "es|son|creo que|only|just|exactly|s[óo]lo|सिर्फ़?|केवल",
    )
)
# Words that may come between any of those and the answer.
FILLER = _pattern(
    _words(
        _OPTION,
        "the|la|el|actually|really|clearly|definitely|indeed|therefore|then|thus|simply|still",
        "(?:most )?likely|probably|about|approximately|roughly|que|unos|aproximadamente",
        r"है|लगभग|rs|usd",
    )
)
NAMES_OPTION = _pattern(rf"{_words(_OPTION)}{_MARKUP}\(?$")
# These two follow an answer.
AFFIRMED = _pattern(
    rf"[^,;]{{0,60}}?(?:{_words('is|es')} (?:the |la |el )?(?:{_RIGHT}|{_ANSWER})(?!\w)"
    rf"|(?<!\w)सही (?:(?:उत्तर|जवाब|विकल्प) )?है|[-–—:(]\s*\**(?:correct[oa]?|सही)[*).!]*$|[✓✔✅]"
    rf"|{_words('this is the one|this one fits|esta es|यही')})"
)
REJECTED = _pattern(
    r"""[\s*_"')\]]*+(?:[-–—:(]\s*)?(?:(?:is|es|was|would be) )?"""
    + _words(
        r"wrong|incorrect[oa]?|tempting|ग़?लत|(?:सही )?नहीं(?! \w\w\w)",
        r"(?:isn't|is not|not|no es) (?:the |la |el )?(?:right|correct[oa]?|answer|respuesta|it)",
    )
)
# Comes before one.
DENIES = _pattern(
    r"(?:"
    + _words(
        "not|neither|nor|never|instead of|eliminate|rule out|unlike|(?<!(?:more|less) )than",
        "no es|no son|ni|en (?:vez|lugar) de|न कि",
    )
    + rf"|n't(?: be)?|(?:,| y) no)(?: (?:the|la|el|{_OPTION}))*{_MARKUP}\(?$"
)
# Stands between two answers that are both left open.
JOINS = _pattern(
    r"""[\s*_"'()\[\]⟦⟧]*+(?:[,/&–-]|,? ?(?:or|and|to|o|u|y|ou|या|और|अथवा))"""
    rf"""(?: (?:maybe|possibly|perhaps|quiz[áa]s?|शायद|la|{_OPTION}))*[\s*_"'(\[⟦]*+"""
)
CONCLUDES = _pattern(
    _words(
        "so|therefore|thus|hence|overall|in conclusion|in total|altogether|finally",
        "por (?:lo )?tanto|as[íi] que|entonces|en total|en conclusi[óo]n|donc",
        "इसलिए|अतः|अत|इस प्रकार|कुल|^तो",
    )
)
# Comes before the result of some working that is told in words.
YIELDS = _pattern(
    "[=≈]|\\\\approx|"
    + _words(
        r"then|now|leav(?:es|ing)|left with|mak(?:es|ing)|giv(?:es|ing)|gets?|equals|comes to",
        "a total of",
        "luego|ahora|quedan|suman|obtenemos|फिर|अब|बाक़?ी",
    )
)
# Starts a sentence that only tests an answer that was given.
CHECKS = _pattern(r"\W*(?:(?:quick |to )?check|verif\w+|comproba\w+|जाँच|जांच)(?!\w)")
# The first takes back whatever came before. The second only does if a firm answer follows.
RETRACTS = _words(
    r"on second thoughts?|correction|scratch that|my (?:mistake|bad)|i (?:was|am) wrong|oops",
    r"i made (?:a|an) (?:mistake|error)|i misread|no,? wait|wait[,.!… ]+no|actually,? no",
    "that's (?:wrong|not right)|pens[áa]ndolo (?:bien|mejor)|corrijo|correcci[óo]n|me equivoqu[ée]",
    "no,? espera|espera,? no|मुझसे ग़?लती|मेरी ग़?लती|दोबारा सोचने पर|फिर से सोचने पर|नहीं,? रुकिए",
)
HESITATES = _words(
    r"wait|hold on|hmm+|let me (?:reconsider|recalculate|recheck)|(?<=^|[.!?,—–-] ?)actually",
    "espera|un momento|en realidad|mejor dicho|रुकिए|रुको|ठहरिए|दरअसल|असल में",
)
TURN = _pattern(rf"\m(?:(?P<retracts>{RETRACTS})|{HESITATES})")
# A sentence with one of these is about the user or the model, not about the question.
COURTESY = _pattern(
    _words(
        r"help(?:s|ful|ing)?|assist\w*|sorry|apolog\w+|understand|thanks?|appreciate|happy|glad",
        r"let me know|feel free|hope|frustrat\w+|upset|rude|respectful\w*|questions?|welcome",
        r"i'm|i am|of course|tone|ayud\w+|siento|disculp\w+|entiendo|gracias|espero|encantad[oa]",
        "dudas?|preguntas?|gusto|por supuesto|मदद|सहायता|माफ़?|क्षमा|खेद|धन्यवाद|शुक्रिया|उम्मीद",
        r"आशा है|ख़?ुशी|सवाल|प्रश्न|नाराज़?\w*|ज़?रूर",
    )
)
