"""A reference implementation of the deterministic strategies, over complete histories.

A strategy is a generator of moves. `mine` and `theirs` are lists that grow between its moves.
Run with a strategy's name, this file plays it as an `exec:` entrant.
"""

import json
import sys
from itertools import cycle

NYDEGGER = {1, 6, 7, 17, 22, 23, 26, 29, 30, 31, 33, 38, 39, 45, 49, 54, 55, 58, 61}
POINTS = {"CC": 3, "CD": 0, "DC": 5, "DD": 1}


def compute_score(mine, theirs):
    return sum(POINTS[a + b] for a, b in zip(mine, theirs, strict=True))


def make_reactive_strategy(opening, defects):
    """Plays the opening, then defects whenever `defects(mine, theirs)` is true."""

    def generate_moves(mine, theirs, length):
        yield from opening
        while True:
            yield "D" if defects("".join(mine), "".join(theirs)) else "C"

    return generate_moves


def make_punishing_strategy(block, provoked=lambda mine, theirs: theirs[-1] == "D"):
    """Plays block(block number, opponent's defection count) when provoked."""

    def generate_moves(mine, theirs, length):
        blocks = 0
        yield "C"
        while True:
            if provoked(mine, theirs):
                blocks += 1
                yield from block(blocks, theirs.count("D"))
            else:
                yield "C"

    return generate_moves


def should_nydegger_defect(mine, theirs):
    if len(mine) < 3:
        return theirs in ("D", "DC", "CD", "DD")
    codes = [2 * (theirs[-ago] == "D") + (mine[-ago] == "D") for ago in (1, 2, 3)]
    return 16 * codes[0] + 4 * codes[1] + codes[2] in NYDEGGER


def should_downing_defect(mine, theirs):
    answers = [a + b for a, b in zip("C" + mine, theirs, strict=False)]
    a = answers.count("CC") / (mine.count("C") + 1)
    b = answers.count("DC") / max(mine.count("D"), 1)
    if 3 * a == 5 * b + (1 - b):
        return mine[-1] == "C"
    return 3 * a < 5 * b + (1 - b)


def play_stein_rapoport(mine, theirs, length):
    looks_random = False
    for turn in range(1, length - 1):
        if turn % 15 == 0:
            looks_random = (theirs.count("C") - theirs.count("D")) ** 2 / len(theirs) <= 3.841459
        yield "C" if turn <= 4 else "D" if looks_random else theirs[-1]
    yield from "DD"


def play_tideman_chieruzzi(mine, theirs, length):
    blocks = remaining_moves = 0
    restart = None
    for turn in range(1, length - 1):
        defection_count = theirs[restart - 1 if restart else 0 :].count("D")
        if turn == 1 or turn - 1 == restart:
            yield "C"
        elif (
            theirs[-1] == "C"
            and turn <= length - 10
            and (restart is None or turn - restart >= 20)
            and (2 * defection_count - len(theirs)) ** 2 >= 9 * len(theirs)
            and compute_score(mine, theirs) - compute_score(theirs, mine) >= 10
        ):
            restart, blocks, remaining_moves = turn, 0, 0
            yield "C"
        else:
            if remaining_moves == 0 and theirs[-1] == "D":
                remaining_moves = blocks = blocks + 1
            yield "D" if remaining_moves else "C"
            remaining_moves = max(remaining_moves - 1, 0)
    yield from "DD"


STRATEGIES = {
    "cooperator": lambda *_: cycle("C"),
    "defector": lambda *_: cycle("D"),
    "cycler_dc": lambda *_: cycle("DC"),
    "cycler_ccd": lambda *_: cycle("CCD"),
    "cycler_ddc": lambda *_: cycle("DDC"),
    "tit_for_tat": make_reactive_strategy("C", lambda m, t: t[-1] == "D"),
    "tit_for_2_tats": make_reactive_strategy("", lambda m, t: t[-2:] == "DD"),
    "two_tits_for_tat": make_reactive_strategy("", lambda m, t: "D" in t[-2:]),
    "hard_tit_for_tat": make_reactive_strategy("", lambda m, t: "D" in t[-3:]),
    "hard_tit_for_2_tats": make_reactive_strategy("", lambda m, t: "DD" in t[-3:]),
    "suspicious_tit_for_tat": make_reactive_strategy("D", lambda m, t: t[-1] == "D"),
    "anti_tit_for_tat": make_reactive_strategy("C", lambda m, t: t[-1] == "C"),
    "bully": make_reactive_strategy("D", lambda m, t: t[-1] == "C"),
    "spiteful_tit_for_tat": make_reactive_strategy("C", lambda m, t: "DD" in t or t[-1] == "D"),
    "grudger": make_reactive_strategy("", lambda m, t: "D" in t),
    "davis": make_reactive_strategy("C" * 10, lambda m, t: "D" in t),
    "win_stay_lose_shift": make_reactive_strategy("C", lambda m, t: m[-1] != t[-1]),
    "win_shift_lose_stay": make_reactive_strategy("D", lambda m, t: m[-1] == t[-1]),
    "alternator": make_reactive_strategy("C", lambda m, t: m[-1] == "C"),
    "prober": make_reactive_strategy("DCC", lambda m, t: t[1:3] == "CC" or t[-1] == "D"),
    "soft_majority": make_reactive_strategy("", lambda m, t: t.count("D") > t.count("C")),
    "hard_majority": make_reactive_strategy("", lambda m, t: t.count("D") >= t.count("C")),
    "soft_grudger": make_punishing_strategy(lambda *_: "DDDDCC"),
    "gradual": make_punishing_strategy(lambda _, defections: "D" * defections + "CC"),
    "original_gradual": make_punishing_strategy(lambda number, _: "D" * number + "CC"),
    "shubik": make_punishing_strategy(
        lambda number, _: "D" * number, lambda m, t: m[-1] + t[-1] == "CD"
    ),
    "nydegger": make_reactive_strategy("C", should_nydegger_defect),
    "downing": make_reactive_strategy("DD", should_downing_defect),
    "stein_rapoport": play_stein_rapoport,
    "tideman_chieruzzi": play_tideman_chieruzzi,
}


def play_match(a, b, length):
    """Returns the scores of strategies `a` and `b`."""
    first, second = [], []
    moves = zip(
        STRATEGIES[a](first, second, length), STRATEGIES[b](second, first, length), strict=True
    )
    for _ in range(length):
        one, other = next(moves)
        first.append(one)
        second.append(other)
    return compute_score(first, second), compute_score(second, first)


def serve_requests(name):
    games = {}
    for line in sys.stdin:
        question = json.loads(line)
        key = question["match"], question["player"], question["opponent"]
        if question["turn"] == 1:
            mine, theirs = [], []
            games[key] = mine, theirs, STRATEGIES[name](mine, theirs, question["length"] or 10**9)
        mine, theirs, moves = games[key]
        mine.extend(question["mine"][-1:])
        theirs.extend(question["theirs"][-1:])
        assert question["my_score"] == compute_score(mine, theirs)
        assert question["their_score"] == compute_score(theirs, mine)
        print(json.dumps(next(moves)), flush=True)


if __name__ == "__main__":
    serve_requests(sys.argv[1])
