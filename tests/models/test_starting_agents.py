"""The bundled models, started from a file of agents."""

# Also under: address

import csv
import io
import unittest

from command import CommandTest, make_set_options


def format_csv(*rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


class StartingAgents(CommandTest):
    def test_an_invalid_agent_is_rejected_before_any_step(self):
        for model, header, valid_row, invalid_row, expected_message in [
            (
                "boids",
                ["x", "y", "vx", "vy"],
                [1, 1, 1e9, 0],
                [1, 1, 0, -1e30],
                "boid 3: vx (0) and",
            ),
            ("flocking", ["x", "y", "vx", "vy"], [1, 1, 1e9, 0], [1, 1, 1e200, 0], "bird 3: vx"),
            ("ultradome", ["health"], [100], [100.5], "gladiator 3: health"),
            ("ultradome", ["health"], [1], [0], "gladiator 3: health"),
            ("market", ["strategy"], ["bold"], ["bolt"], "player 3: unknown strategy"),
            ("market", ["balance"], [0], [120], "player 3: a starting player"),
            ("prisoners", ["strategy"], ["joss"], ["guest"], "prisoner 3: there is no guest"),
            ("prisoners", ["strategy", "played"], ["joss", 7], ["joss", -1], "prisoner 3: played"),
            (
                "prisoners",
                ["strategy", "numbers"],
                ["memory_one", "[1,0,0.5,1]"],
                ["memory_one", "[1,0,50,1]"],
                "prisoner 3: numbers",
            ),
        ]:
            run = ["run", model, "--agents-in=a.csv", "--steps=0"]
            self.write_file("a.csv", format_csv(header, valid_row, valid_row, valid_row))
            self.assertEqual(self.run_agency_json(*run)["agents"], 3)
            self.write_file("a.csv", format_csv(header, valid_row, valid_row, invalid_row))
            self.assert_rejected(*run, expected_messages=["a.csv", expected_message])

    def test_no_agent_waits_for_a_message_from_an_earlier_run(self):
        """An interrupted asynchronous run writes such rows."""
        self.write_file("a.csv", format_csv(["health", "waiting"], [50, "true"], [50, "true"]))
        fight = self.run_agency_json(
            "run", "ultradome", "--agents-in=a.csv", "--steps=1000", "--seed=1"
        )
        self.assertEqual(fight["outcome"], "extinct")

        self.run_agency(
            "run", "prisoners", "--steps=0", "--agents-out=a.csv", *make_set_options(prisoners=2)
        )
        self.assertIn('""asked"":false', self.read_file("a.csv"))
        self.write_file(
            "a.csv", self.read_file("a.csv").replace('""asked"":false', '""asked"":true')
        )
        games = self.run_agency_json(
            "run", "prisoners", "--agents-in=a.csv", "--steps=1000", *make_set_options(games=5)
        )
        self.assertEqual((games["outcome"], games["metrics"]["moves"]), ("extinct", 10))


if __name__ == "__main__":
    unittest.main()
