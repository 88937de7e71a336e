"""Schelling's segregation: agents with too few neighbours of their own group move."""

import agency


class Schelling(agency.Model):
    parameters = {"agents": 1000, "width": 40, "min_similar": agency.Parameter(3, 0, 8)}
    space = agency.Grid("width", "width", exclusive=True)
    fields = {"group": bool}
    totals = {"moves": int}
    colour = "group"

    def create(self, agents: agency.Population) -> None:
        agents.group = agents.id % 2

    def step(self, agents: agency.Population) -> None:
        neighbours = agents.nearby(1)
        similar_count = neighbours.sum(
            agents.group[neighbours.other] == agents.group[neighbours.agent]
        )
        self.moves += agents.move_anywhere(similar_count < self.min_similar).sum()


if __name__ == "__main__":
    agency.Simulation(Schelling, seed=1).view().wait()
