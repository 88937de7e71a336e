"""The column options and the summary of input tables, through each host."""

import gzip
import json
import locale
import os
import subprocess
import unittest
from unittest import mock

from command import CommandTest, parse_csv_rows
from package import agency

CONTACTS = "50 7 8\n50 8 9\n70 7 8\n90 9 6\n"
FLOCK = "ID,x,y,vx,vy,ring\n5,1.5,2,1,0,red\n9,3,4,0,1,blue\n"
EPIDEMIC = ("epidemic", "--set=infected=1", "--steps=0", "--seed=1")


class InputTablesTest(CommandTest):
    def test_edge_columns_work_in_every_host(self):
        path = self.write_file("contacts.txt", CONTACTS)
        self.assert_rejected("run", *EPIDEMIC, "--edges", path, expected_messages="-columns 2,3")
        options = ("--edges", path, "--edge-columns=2,3")
        report = self.run_agency_json("run", *EPIDEMIC, *options)
        self.assertEqual(report["network"], {"nodes": 4, "links": 3})
        summary = report["input_summaries"]["edges"]
        self.assertEqual((summary["columns"], summary["unused_columns"]), (["2", "3"], ["1"]))
        self.assertEqual((summary["nodes"], summary["links"], summary["merged_links"]), (4, 3, 1))

        config = self.write_file("report.json", json.dumps(report))
        self.assertEqual(self.run_agency_json("run", "--config", config)["hash"], report["hash"])
        self.run_agency("sweep", *EPIDEMIC, *options, "--out=e.db")
        runs = parse_csv_rows(self.run_agency("results", "e.db").stdout)
        self.assertEqual({run["susceptible"] for run in runs}, {"3"})
        simulation = agency.Simulation(
            "epidemic", infected=1, edges=self.directory / "contacts.txt", edge_columns=[2, 3]
        )
        self.assertEqual(len(simulation.agents["node"]), 4)

    def test_the_report_names_merged_links_and_unused_columns(self):
        path = self.write_file("layers.csv", "source,target,layer\n1,2,home\n2,1,work\n2,3,work\n")
        report = self.run_agency("run", *EPIDEMIC, "--edges", path).stdout
        self.assertIn("3 nodes and 2 links (edge list); merged 1 repeated link", report)
        self.assertIn("columns used: source, target; not used: layer", report)

    def test_ignore_columns_applies_to_a_compressed_table(self):
        (self.directory / "flock.gz").write_bytes(gzip.compress(FLOCK.encode()))
        run = ("run", "boids", "--steps=0", "--agents-in=flock.gz")
        self.assert_rejected(*run, expected_messages="--ignore-columns")
        report = self.run_agency_json(*run, "--ignore-columns=ring")
        self.assertEqual(report["agents"], 2)
        self.assertEqual(report["input_summaries"]["agents-in"]["unused_columns"], ["ring"])

    def test_a_design_skips_comments_and_rejects_totals(self):
        sweep = ("sweep", "epidemic", "--steps=0", "--replicates=1", "--design")
        design = "transmission recovery\n1.0e-01 2.0e-01\n# 0.5 0.5\n3.0e-01 4.0e-01\n"
        self.run_agency(*sweep, self.write_file("design.txt", design), "--out=d.db")
        runs = parse_csv_rows(self.run_agency("results", "d.db").stdout)
        self.assertEqual([run["recovery"] for run in runs], ["0.2", "0.4"])
        totals = self.write_file("totals.csv", ",people\nlow,100\nhigh,300\nTotal,400\n")
        self.assert_rejected(*sweep, totals, "--out=t.db", expected_messages="line 4: the row 'Tot")

    def test_a_turkish_locale_changes_neither_names_nor_numbers(self):
        name = "tr_TR.ISO-8859-9"
        subprocess.run(
            ["localedef", "-i", "tr_TR", "-f", "ISO-8859-9", self.directory / name], check=True
        )
        self.write_file("flock.csv", FLOCK)
        self.addCleanup(locale.setlocale, locale.LC_ALL, locale.setlocale(locale.LC_ALL))
        with mock.patch.dict(os.environ, LOCPATH=str(self.directory)):
            locale.setlocale(locale.LC_ALL, name)
        simulation = agency.Simulation(
            "boids", agents_in=self.directory / "flock.csv", ignore_columns=["RING"]
        )
        self.assertEqual(list(simulation.agents["id"]), [5, 9])
        self.assertEqual(list(simulation.agents["x"]), [1.5, 3])


if __name__ == "__main__":
    unittest.main()
