"""Tell which items of two checklists say the same thing. In doubt, none: a wrong pair gives an item a wrong rule."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

CERTAIN = 0.8
"""A pair less alike than this is worth a look by a person."""
_ALIKE = 0.45
_ALIKE_IN_PLACE = 0.3
_LEAD = 1.3
"""How many times better than the next best a pair must be, from both sides."""
_SHARED_TERMS = 3
_COMMONEST = 200
_WORD = re.compile(r"[^\W_]+")
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ings?|ies|ied|ed|es|ly|(?<!s)s|e|y)$")
_FILLER = re.compile(
    "an?|the|and|or|of|to|in|on|at|by|for|from|with|as|is|are|be|been|was|it|its|that|this|which|when|where|if|so"
    "|has|have|does|do|each|every|all|any|must|should|no|not|never|only|than|pr|s"
)

Vector = dict[str, float]


class Pair(NamedTuple):
    id: str
    likeness: float


def pair_up(ours: Mapping[str, str], theirs: Mapping[str, str]) -> dict[str, Pair]:
    """For ids in `ours`, the one in `theirs` with the same meaning. Both map ids to text; no id is used twice."""
    pairs = _same_words(ours, theirs)
    paired = {pair.id for pair in pairs.values()}
    our_vectors, their_vectors = _vectors(ours, theirs)
    scores = _likenesses({name: one for name, one in our_vectors.items() if name not in pairs}, their_vectors)
    rivals: dict[str, dict[str, float]] = defaultdict(dict)
    for name, row in scores.items():
        for other, score in row.items():
            rivals[other][name] = score
    for name, row in scores.items():
        best = max(row, key=row.__getitem__, default=None)
        if best is None or best in paired:
            continue
        enough = _ALIKE_IN_PLACE if best == name else _ALIKE
        if not _restates(our_vectors[name], their_vectors[best]):
            enough = CERTAIN
        if row[best] >= enough and _leads(best, row) and _leads(name, rivals[best]):
            pairs[name] = Pair(best, row[best])
    return pairs


def _same_words(ours: Mapping[str, str], theirs: Mapping[str, str]) -> dict[str, Pair]:
    """Where several items have the very same words, they pair up in order, those with the same id first."""
    waiting: dict[str, dict[str, None]] = defaultdict(dict)
    for name, text in theirs.items():
        waiting[" ".join(_WORD.findall(text.lower()))][name] = None
    candidates = {name: waiting[" ".join(_WORD.findall(text.lower()))] for name, text in ours.items()}
    pairs = {}
    for name in sorted(ours, key=lambda name: name not in candidates[name]):
        if free := candidates[name]:
            pairs[name] = Pair(name if name in free else next(iter(free)), 1.0)
            del free[pairs[name].id]
    return pairs


def _vectors(*sides: Mapping[str, str]) -> list[dict[str, Vector]]:
    """Unit vectors in which a rare word weighs more than a common one."""
    terms = [{name: _terms(text) for name, text in side.items()} for side in sides]
    frequency = Counter(term for side in terms for words in side.values() for term in words)
    total = sum(map(len, sides))

    def vector(words: list[str]) -> Vector:
        weights = {term: math.log(2 + total / max(frequency[term], 2)) for term in words}
        length = math.hypot(*weights.values())
        return {term: weight / length for term, weight in weights.items()}

    return [{name: vector(words) for name, words in side.items()} for side in terms]


def _terms(text: str) -> list[str]:
    return sorted({_ENDING.sub("", word) for word in _WORD.findall(text.lower()) if not _FILLER.fullmatch(word)})


def _likenesses(ours: dict[str, Vector], theirs: dict[str, Vector]) -> dict[str, dict[str, float]]:
    """Cosines, through an index that leaves out the commonest words, so that time stays linear."""
    index: dict[str, list[tuple[str, float]]] = defaultdict(list)
    for name, vector in theirs.items():
        for term, weight in vector.items():
            index[term].append((name, weight))
    scores: dict[str, dict[str, float]] = {}
    for name, vector in ours.items():
        row: dict[str, float] = defaultdict(float)
        for term, weight in vector.items():
            for other, other_weight in index[term] if len(index[term]) <= _COMMONEST else ():
                row[other] += weight * other_weight
        scores[name] = {other: score for other, score in row.items() if score >= _ALIKE_IN_PLACE / _LEAD}
    return scores


def _restates(one: Vector, other: Vector) -> bool:
    """Whether most of one text is found in the other. Two demands on the same subject share less than that."""
    shared = one.keys() & other.keys()
    found = max(math.fsum(side[term] ** 2 for term in shared) for side in (one, other))
    return len(shared) >= _SHARED_TERMS and found > 0.5


def _leads(name: str, scores: dict[str, float]) -> bool:
    return all(scores[name] >= _LEAD * score for other, score in scores.items() if other != name)
