"""Each agent with a coin gives one to a random agent, which produces inequality."""

import numpy as np

import agency


class Wealth(agency.Model):
    fields = {"coins": int}

    def create(self, agents: agency.Population) -> None:
        agents.coins = 1

    def step(self, agents: agency.Population) -> None:
        gives = agents.coins > 0
        agents.coins += np.bincount(agents.random_partner()[gives], minlength=len(agents)) - gives

    @agency.metric
    def gini(self, agents: agency.Population) -> float:
        shares = np.sort(agents.coins).cumsum() / agents.coins.sum()
        return float(1 + (1 - 2 * shares.sum()) / len(agents))


if __name__ == "__main__":
    print(agency.Simulation(Wealth, seed=1, agents=100_000).run(100, every=20))
