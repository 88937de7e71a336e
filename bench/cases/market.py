"""The market game: complete games, tournaments, large games, and a player in another process."""

import shlex
import sys
import tempfile

from harness import (
    CHECKOUT,
    BoundedMetric,
    Case,
    Comparison,
    Measurement,
    make_set_options,
    mark_external,
    measure_rate,
    measure_wall_time,
    run_json,
    time_agency,
)

TITLE = "The market"
PLAYER = shlex.join([sys.executable, str(CHECKOUT / "examples" / "market_player.py")])


def time_per_message(players: int) -> Measurement:
    def measure() -> float:
        run = run_json(
            "run", "market", "--seed", 1, "--threads", 1, *make_set_options(players=players)
        )
        return float(run["seconds"] / run["messages"]["sent"])

    return measure


def time_external_game(command: str) -> Measurement:
    return time_agency("run", "market", "--seed", 1, "--set", f"strategies=exec:{command}")


@mark_external
def time_players_alone() -> float:
    """Times the seven player processes alone, with a game's requests replayed from files."""
    with tempfile.TemporaryDirectory() as directory:
        time_external_game(f"tee {directory}/$$ | {PLAYER}")()
        return measure_wall_time(
            "sh", "-c", f"for file in {directory}/*; do {PLAYER} < $file; done"
        )()


def time_tournament(threads: int) -> Measurement:
    return time_agency(
        "tournament", "market", "--seed", 1, "--replicates", 150, "--threads", threads
    )


GAME = time_agency("bench", "market", "--repeat", 500, "--seed", 1, "--threads", 1)

CASES: list[Case] = [
    BoundedMetric(
        "Whole games of 7 players, 1 thread", measure_rate(1, GAME), "games/s", minimum=1000
    ),
    Comparison(
        "Tournament, 2 threads", time_tournament(2), time_tournament(1), baseline_name="1 thread"
    ),
    BoundedMetric(
        "A game of 1,000 players",
        time_agency("run", "market", "--seed", 1, *make_set_options(players=1000)),
    ),
    Comparison(
        "A message among 1,000 players",
        time_per_message(1000),
        time_per_message(100),
        0.7,
        "100 players",
    ),
    Comparison(
        "A game of 7 Python players",
        time_external_game(PLAYER),
        time_players_alone,
        baseline_name="Python alone",
    ),
]
