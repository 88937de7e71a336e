"""A market player: agency run market --set 'strategies=bold,exec:python3 market_player.py'"""

import json
import random
import sys
from typing import Any


def compute_income(company: dict[str, Any]) -> float:
    return float(company["value"]) * (2 if company["isDoubleRevenue"] else 1)


def decide_action(request: dict[str, Any], rng: random.Random) -> dict[str, Any]:
    income = compute_income(request["company"])
    if request["decision"] == "reply":  # Manager: an open offer can be outbid, a closed one cannot.
        is_acceptable = not request["closed"] or request["price"] >= 0.8 * income
        return {"action": "accept" if is_acceptable else "reject"}
    if request["decision"] == "bid":  # Manager: values the lot over the remaining rounds.
        valuation = (0.6 * income - request["fee"]) * (request["rounds"] - request["round"])
        price = max(request["least"], valuation / 2)
        is_affordable = price <= min(valuation, request["balance"] / 2)
        return {"action": "bid", "price": price} if is_affordable else {"action": "pass"}
    if request["news"] not in ("opened", "woke"):  # Investor: offers only every five seconds.
        return {"action": "pass"}
    listing = rng.choice(request["listings"])
    company = listing["company"]
    price = max(0.5 * compute_income(company), listing["beaten"] + 4)
    is_unavailable = company["isClosed"] or listing["standing"] or listing["pending"]
    if is_unavailable or not listing["offers"] or price > 0.85 * compute_income(company):
        return {"action": "pass", "wait": 5}
    return {"action": "offer", "company": company["number"], "price": price, "wait": 5}


rng = None
for line in sys.stdin:
    request = json.loads(line)
    rng = rng or random.Random(request["seed"])  # Seeded by the game, so runs are reproducible.
    print(json.dumps(decide_action(request, rng)), flush=True)
