"""Generous tit for tat as an external process: forgives a defection with probability 1/3.

agency tournament prisoners --entrants 'all,exec:python3 examples/prisoner.py'
"""

import json
import random
import sys

for line in sys.stdin:
    question = json.loads(line)
    opponent_defected = question["theirs"].endswith("D")
    should_defect = opponent_defected and random.Random(question["seed"]).random() < 2 / 3
    print(json.dumps("D" if should_defect else "C"), flush=True)
