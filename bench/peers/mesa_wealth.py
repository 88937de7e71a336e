"""Times the rules of examples/python/wealth.py in Mesa 3: AGENTS STEPS."""

import json
import sys
import time

from mesa import Agent, Model


class Person(Agent):
    coins = 1

    def give_coin(self) -> None:
        if self.coins > 0:
            self.coins -= 1
            self.random.choice(self.model.people).coins += 1


class Wealth(Model):
    def __init__(self, agents: int, seed: int) -> None:
        super().__init__(seed=seed)
        self.people = [Person(self) for _ in range(agents)]

    def step(self) -> None:
        self.agents.shuffle_do("give_coin")


agents, steps = map(int, sys.argv[1:])
start = time.perf_counter()
model = Wealth(agents, seed=1)
for _ in range(steps):
    model.step()
print(json.dumps({"seconds": time.perf_counter() - start}))
