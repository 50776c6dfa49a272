"""What the words around an example say about it: that it ends here, or that it holds only sometimes."""

import re
from collections.abc import Iterable

ARROW = r"(?:-{1,2}>|={1,2}>|[→➞⇒⟶➔➜↦])"
GAP = r"[ \t\xa0`*]{0,40}+(?:\n[ \t]{0,40}+`?)?"  # spaces and markup, over at most one line end
MODAL = r"(?:(?:should|must|will|shall|would|has to|needs to|ought to|is expected to|to)\s{1,40}+)?"
EXCEPTION = r"(?:[a-z_]\w*\.)*(?:(?:[A-Z]\w*)?(?:Error|Exception)|StopIteration|SystemExit|KeyboardInterrupt)\b"

_REACH = 300
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?;](?:\s|$)|\n[ \t]*(?:\n|[-*+•|]|\d+[.)] )")
_QUOTED = re.compile(r"""`[^`\n]*`|"[^"\n]*"|“[^”\n]*”|(?<!\w)'[^'\n]*'""")
_ENDS = re.compile(
    r"[ \t\xa0`*]{0,40}+(?:$|\n|[.!?](?![\w.])|[;)|✓✅]|#|//|\"\"\"|'''|(?<=\s)(?:\(|(?:--?|[–—]) (?!\d|\w+\())"
    r"|,(?!\s{0,9}[-\d\"'\[({“‘]|\s{0,9}(?:or|True|False|None)\b)"
    r"|(?:and(?!\s{1,9}[-\d\"'\[({“‘])|but|while|whereas|because|since|so|then)\s)"
)
_NEW_THOUGHT = r"(?:assert|print|python|node|that|the|it|this|use|do|no|also|please|make|keep) "
_WRAPPED = re.compile(rf"[ \t`]{{0,40}}\n[ \t]{{0,40}}(?!{_NEW_THOUGHT})(?=[a-z]+(?:[ ,]|\.?$|\.\s))", re.MULTILINE)
_CONDITION = (
    r"if|when(?!\s(?:called|run|I|you|we)\b)|whenever|unless|until|after|afterwards|once|otherwise|provided|assuming"
    r"|without|depending|suppose|given"
)
_DOUBT = (
    r"approx\w*|roughly|about|something like|or so|or similar|random\w*|might|may|could|sometimes"
    r"|in (?:any|some|no particular) order|order does"
)
_FAULT = r"currently|right now|at the moment|today|wrong(?:ly)?|incorrect(?:ly)?|bug(?:gy)?|used to|previously"
_EXAMPLE_FOLLOWS = re.compile(r"\b(?:e\.g\.|for example|for instance|such as|so)[,:]?\s|:\s", re.IGNORECASE)
_HEDGE_BEFORE = re.compile(
    rf"\b(?:{_CONDITION}|{_FAULT}|never|not that)\b|^\W*(?:with|on|in) (?!short|particular)", re.I
)
_HEDGE_AFTER = re.compile(
    rf"[\s,(`*#/—–-]*(?:but |and |only |which is |that is )?(?:{_CONDITION}|{_DOUBT}|{_FAULT}|or|instead|rounded)\b"
    r"|[\s,(`*]*(?:but|and) (?:it |that )?(?:should|must|ought) (?:be|return|give|print)\b",
    re.I,
)


def before(text: str, at: int) -> str:
    """The part of the sentence that leads up to `at`."""
    return _SENTENCE_END.split(_QUOTED.sub("``", text[max(0, at - _REACH) : at]))[-1]


def without_quoted(text: str) -> str:
    """Of the same length, so that a full stop in a string ends no sentence."""
    return blank(text, [found.span() for found in _QUOTED.finditer(text)], "_")


def same_sentence(text: str, start: int, end: int) -> bool:
    return len(after(text, start)) >= end - start


def after(text: str, at: int) -> str:
    """The rest of the sentence from `at`."""
    return _SENTENCE_END.split(text[at : at + _REACH], maxsplit=1)[0]


def ends(text: str, at: int) -> bool:
    """False where a value is only the start of a phrase, as in "returns 3 items"."""
    if wrapped := _WRAPPED.match(text, at):
        at = wrapped.end()
    return bool(_ENDS.match(text, at))


def is_hedged(text: str, start: int, end: int) -> bool:
    """True where the claim in this span has a condition, is approximate, or describes a fault."""
    lead = _EXAMPLE_FOLLOWS.split(before(text, start))[-1]
    return bool(_HEDGE_BEFORE.search(lead)) or is_hedged_after(text, end)


def is_hedged_after(text: str, end: int) -> bool:
    return bool(_HEDGE_AFTER.match(after(text, end)))


def blank(text: str, spans: Iterable[tuple[int, int]], filler: str = "\n") -> str:
    """`text` with these spans filled in, so that no other reader sees them and nothing moves."""
    letters = list(text)
    for start, end in spans:
        letters[start:end] = filler * (end - start)
    return "".join(letters)
