"""The market through the command line: traces, external processes, tournaments and diagrams."""

# Also under: address

import json
import shlex
import sys
import unittest
from decimal import Decimal
from xml.etree import ElementTree

from command import ROOT, CommandTest

EXAMPLE = ROOT / "examples" / "market_player.py"
PLAYER = "exec:" + shlex.join([sys.executable, str(EXAMPLE)]).replace(",", r"\,")


class MarketTest(CommandTest):
    def play_game(self, *settings, seed=1, extra_options=()):
        options = [word for setting in settings for word in ("--set", setting)]
        outputs = ["--trace", "game.jsonl", "--agents-out", "players.csv"]
        return self.run_agency_json(
            "run", "market", "--seed", seed, *options, *outputs, *extra_options
        )

    def read_trace(self):
        lines = self.read_file("game.jsonl").splitlines()
        return [json.loads(line, parse_float=Decimal) for line in lines]

    def read_players(self):
        return self.read_csv_rows("players.csv")


class Games(MarketTest):
    def test_a_run_logs_each_round_and_the_winners(self):
        log = self.run_agency("run", "market", "--seed", 1).stdout
        for expected_message in [
            "Round 1 of 5",
            "Round 5 of 5",
            " rents ",
            " buys ",
            "The winning manager",
        ]:
            self.assertIn(expected_message, log)

    def test_the_trace_and_the_protocol_page_use_the_same_names(self):
        self.play_game("starting_balance=30")
        page = (ROOT / "docs" / "market-protocol.md").read_text()

        def check_keys(value):
            for key, member in value.items() if isinstance(value, dict) else []:
                self.assertIn(f"`{key}`", page)
                check_keys(member[0] if isinstance(member, list) and member else member)

        latest = {line["type"]: line for line in self.read_trace()}
        for name, line in latest.items():
            self.assertIn(f"\n| {name} |", page)
            check_keys(line["content"])
        offer = latest["SendOffer"]["content"]
        self.assertEqual(list(offer), ["targetCompany", "offeredValue", "isClosed"])
        self.assertEqual(offer["offeredValue"].as_tuple().exponent, -2)
        self.assertIn(latest["SetPlayerRole"]["content"]["role"], ["Manager", "Investor"])

    def test_the_balances_add_up_to_the_cent(self):
        metrics = {key: Decimal(str(value)) for key, value in self.play_game()["metrics"].items()}
        cash = sum(Decimal(player["balance"]) for player in self.read_players())
        self.assertEqual(cash, metrics["players_cash"])
        self.assertEqual(cash, 7 * 120 + metrics["bank_paid"] - metrics["bank_received"])

    def test_a_game_saved_at_any_stage_ends_the_same(self):
        expected = self.run_agency_json("run", "market", "--seed", 3)
        for steps in range(1, expected["steps"], expected["steps"] // 12):
            self.run_agency_json(
                "run", "market", "--seed", 3, "--steps", steps, "--save", "game.state"
            )
            resumed = self.run_agency_json("run", "market", "--resume", "game.state")
            self.assertEqual(resumed["hash"], expected["hash"])

    def test_a_file_assigns_the_strategies(self):
        self.write_file("seats.csv", "id,strategy\n5,Bold\n70,random\n900,cautious\n901,bold\n")
        self.play_game(extra_options=["--agents-in", "seats.csv"])
        seats = [(player["id"], player["state"] != "joining") for player in self.read_players()]
        self.assertEqual(seats, [("5", True), ("70", True), ("900", True), ("901", True)])
        self.write_file("seats.csv", "strategy\nbold\nbold\nbolt\n")
        self.assert_rejected(
            "run", "market", "--agents-in", "seats.csv", expected_messages=["bolt", "bold"]
        )
        self.write_file("seats.csv", "strategy,balance\nbold,0\nbold,0\nbold,500\n")
        self.assert_rejected("run", "market", "--agents-in", "seats.csv", expected_messages="only")

    def test_invalid_parameters_are_rejected(self):
        for setting, expected_message in [
            ("players=2", "3"),
            ("latency=0", "latency"),
            ("latency=1.5", "half of auction_wait"),
            ("min_value=50", "max_value"),
            ("fee=1.005", "fee"),
            ("strategies=bolt", "bold"),
            ("strategies=", "strateg"),
        ]:
            self.assert_rejected(
                "run", "market", "--set", setting, expected_messages=expected_message
            )


class Processes(MarketTest):
    def test_the_example_plays_both_roles_reproducibly(self):
        self.assertLess(len(EXAMPLE.read_text().splitlines()), 40)
        settings = ["players=4", "rounds=2", "patience=100", f"strategies={PLAYER}"]
        run = self.play_game(*settings)
        self.assertTrue(run["reproducible"])
        self.assertEqual((run["metrics"]["forfeits"], run["metrics"]["illegal_answers"]), (0, 0))
        self.assertGreater(min(run["metrics"]["deals"], run["metrics"]["lots_sold"]), 0)
        second_run = self.play_game(*settings, extra_options=["--engine", "fibers", "--threads", 2])
        self.assertEqual(second_run["hash"], run["hash"])

    def test_a_failing_process_forfeits_and_the_game_continues(self):
        for command, reason, is_reproducible in [
            ("exit 3", "exited with status 3", True),
            ("yes", "answered `y`", True),
            ("""read q; echo '{"action": "steal"}'""", "steal", True),
            ("""yes '{"action": "pass"}'""", "more than one line", False),
            ("sleep 100", "no answer within 0.1 s", False),
        ]:
            timeout = 0.1 if "sleep" in command else 100
            lineup = f"strategies=exec:{command}" + ",adaptive" * 6
            settings = ["--set", lineup, "--set", f"patience={timeout}", "--seed", 1]
            for output in [], ["--json"], ["--quiet"]:
                self.assertIn(reason, self.run_agency("run", "market", *settings, *output).stderr)
            run = self.play_game(lineup, f"patience={timeout}")
            self.assertEqual(run["reproducible"], is_reproducible)
            self.assertEqual((run["metrics"]["forfeits"], run["metrics"]["round"]), (1, 5))
            self.assertEqual(
                [self.read_players()[0][key] for key in ("state", "won")], ["kicked", "false"]
            )

    def test_an_illegal_answer_is_only_a_pass(self):
        answer = """'{"action": "offer"\\, "company": 999\\, "price": 5}'"""
        run = self.play_game(
            f"strategies=exec:while read q; do echo {answer}; done,bold", "rounds=1"
        )
        self.assertEqual(run["metrics"]["forfeits"], 0)
        self.assertGreater(run["metrics"]["illegal_answers"], 0)

    def test_a_file_cannot_start_a_process(self):
        self.write_file("seats.csv", "strategy\nbold\nbold\nexec:touch started\n")
        self.assert_rejected(
            "run", "market", "--agents-in", "seats.csv", expected_messages="command line"
        )
        self.assertFalse((self.directory / "started").exists())


class Tournaments(MarketTest):
    def test_external_strategies_are_ranked_in_both_roles_and_a_forfeit_is_listed(self):
        self.run_agency("new", "mine.c", "--template", "market")
        entrants = f"random,mine.c,{PLAYER},exec:exit 7"
        options = ["--replicates", 3, "--seed", 1, "--set", "rounds=2", "--set", "patience=100"]
        result = self.run_agency("tournament", "market", "--entrants", entrants, *options)
        self.assertIn("status 7", result.stdout + result.stderr)
        for table in result.stdout.split("Investor"):
            self.assertLess(table.index("mine.c"), table.index("random"))
            self.assertLess(table.index("exec:"), table.index("random"))

    def test_illegal_answers_are_counted_and_usage_errors_explained(self):
        illegal_player = """exec:while read -r line; do echo '{"action": "withdraw"}'; done"""
        options = [
            "--entrants",
            f"cautious,{illegal_player}",
            "--replicates",
            1,
            "--standings-out",
            "s.csv",
        ]
        self.run_agency("tournament", "market", "--seed", 1, "--set", "patience=100", *options)
        rows = self.read_csv_rows("s.csv")
        self.assertEqual(
            {row["strategy"] for row in rows if float(row["illegal"])}, {illegal_player}
        )
        self.assert_rejected(
            "tournament", "market", "--entrants", "all,mine.py", expected_messages="exec:COMMAND"
        )
        self.run_agency("new", "mine.c", "--template", "market")
        self.assert_rejected(
            "tournament", "mine.c", expected_messages="tournament market --entrants 'mine.c,"
        )


class Diagrams(MarketTest):
    def read_diagram_arrows(self, *options):
        text = self.run_agency("diagram", "game.jsonl", *options).stdout
        return [line for line in text.splitlines() if "->>" in line]

    def test_filters_keep_exactly_the_matching_messages(self):
        self.play_game()
        trace = self.read_trace()
        self.assertEqual(len(self.read_diagram_arrows()), len(trace))
        rounds = [len(self.read_diagram_arrows("--round", number)) for number in range(1, 6)]
        self.assertEqual(sum(rounds), len(trace) - 3 * 7)
        company_names = [line["content"].get("targetCompany", {}).get("name") for line in trace]
        self.assertEqual(
            len(self.read_diagram_arrows("--company", "birch")), company_names.count("Birch")
        )
        own_messages = [
            line for line in trace if 3 in (line["from"], line["to"]) and line["time"] <= 100
        ]
        self.assertEqual(
            len(self.read_diagram_arrows("--agent", 3, "--until", 100)), len(own_messages)
        )

    def test_players_are_named_by_role_even_when_the_filter_hides_its_message(self):
        self.play_game()
        text = self.run_agency("diagram", "game.jsonl", "--round", 2).stdout
        for player in self.read_players():
            self.assertIn(f" as {player['role']} {player['id']}\n", text)

    def test_each_agents_messages_are_drawn_in_order(self):
        self.play_game()
        arrows = self.read_diagram_arrows()
        for agent in range(8):
            drawn = [arrow.split()[3].rstrip(":") for arrow in arrows if f">a{agent}:" in arrow]
            self.assertEqual(
                drawn, [line["type"] for line in self.read_trace() if line["to"] == agent]
            )

    def test_a_broadcast_is_one_row(self):
        self.play_game()
        self.run_agency("diagram", "game.jsonl", "--round", 1, "--out", "round.svg")
        texts = [
            element.text or "" for element in ElementTree.parse(self.directory / "round.svg").iter()
        ]
        for name in ["PreRound", "StartRound", "EndRound", "StartAuction"]:
            self.assertEqual(sum(text.startswith(name) for text in texts), 1)

    def test_markup_is_escaped(self):
        text = "</text><script>;#\n&"
        line = {"time": 0, "from": 1, "to": 1, "type": "<b>", "content": {"note": text}}
        self.write_file("game.jsonl", "\ufeff" + json.dumps(line) + "\r\n\r\n")
        self.assertNotIn("<", self.read_diagram_arrows()[0])
        self.run_agency("diagram", "game.jsonl", "--out", "one.svg")
        texts = [element.text for element in ElementTree.parse(self.directory / "one.svg").iter()]
        self.assertIn("<b>: </text><script>;# &", texts)

    def test_bad_input_is_named_and_no_file_is_changed(self):
        self.play_game()
        self.write_file("old.svg", "old")
        self.write_file("cut.jsonl", self.read_file("game.jsonl")[:-20])
        entries = ({"time": 0, "from": 0, "to": to, "type": "x"} for to in range(200))
        self.write_file("many_agents.jsonl", "\n".join(map(json.dumps, entries)))
        for arguments, expected_message in [
            (["game.jsonl", "--round", 9], "its last is 5"),
            (["game.jsonl", "--company", "Nobody"], "passes the filter"),
            (["cut.jsonl"], f"cut.jsonl:{len(self.read_trace())}"),
            (["players.csv"], "players.csv:1"),
            (["many_agents.jsonl"], "100 agents"),
            (["missing.jsonl"], "missing.jsonl"),
        ]:
            self.assert_rejected(
                "diagram", *arguments, "--out", "old.svg", expected_messages=expected_message
            )
        self.assertEqual(self.read_file("old.svg"), "old")
        self.assert_rejected("diagram", "game.jsonl", "--out", "game.png", expected_messages=".svg")

    def test_the_bakery_example_sells_every_customer_a_loaf(self):
        run = self.run_agency_json("run", ROOT / "examples" / "bakery.c", "--trace", "game.jsonl")
        self.assertEqual(run["metrics"]["loaves"], 3)
        self.assertEqual(sum("accept-proposal" in arrow for arrow in self.read_diagram_arrows()), 3)


if __name__ == "__main__":
    unittest.main()
