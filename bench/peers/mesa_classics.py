"""Times Flocking, Schelling or WolfSheep in Mesa 3, by the rules of the bundled models.

The arguments and the output are those of the yardstick of the same name. To be fair to Mesa, the
models collect no data, grass is a number for each cell, and empty cells are kept in a list.
"""

import json
import sys
import time
from statistics import mean, median

import numpy as np
from mesa import Model
from mesa.discrete_space import Cell, CellAgent, OrthogonalMooreGrid
from mesa.experimental.continuous_space import ContinuousSpace, ContinuousSpaceAgent


class Bird(ContinuousSpaceAgent):
    position: np.ndarray

    def step(self) -> None:
        others, distances = self.get_neighbors_in_radius(self.model.vision)
        self.model.neighbour_count += len(others)
        if others:
            offsets = self.space.calculate_difference_vector(self.position, agents=others)
            steering = (0.03 - 0.015 * (distances < 1)) @ offsets
            alignment = 0.05 * np.sum([other.velocity for other in others], axis=0)
            self.velocity += (steering + alignment) / len(others)
        self.velocity /= np.hypot(*self.velocity)
        self.position = self.position + self.velocity


class Flocking(Model):
    def __init__(self, birds: int, width: float, vision: float, seed: int) -> None:
        super().__init__(seed=seed)
        self.vision, self.neighbour_count = vision, 0
        space = ContinuousSpace([[0, width]] * 2, torus=True, random=self.random, n_agents=birds)
        for _ in range(birds):
            bird = Bird(space, self)
            bird.position, bird.velocity = self.rng.uniform(0, width, 2), self.rng.uniform(-1, 1, 2)

    def step(self) -> None:
        self.agents.shuffle_do("step")

    @property
    def check(self) -> float:
        return self.neighbour_count / len(self.agents) / self.steps


class Resident(CellAgent):
    cell: Cell

    def step(self) -> None:
        model = self.model
        neighbours = self.cell.get_neighborhood(radius=model.radius).agents
        if sum(other.group == self.group for other in neighbours) < model.min_similar:
            index = self.random.randrange(len(model.empty_cells))
            self.cell, model.empty_cells[index] = model.empty_cells[index], self.cell
            model.check += 1


class Schelling(Model):
    def __init__(
        self, width: int, residents: int, radius: int, min_similar: int, seed: int
    ) -> None:
        super().__init__(seed=seed)
        self.radius, self.min_similar, self.check = radius, min_similar, 0
        self.grid = OrthogonalMooreGrid((width, width), random=self.random, capacity=1)
        self.empty_cells = self.random.sample(self.grid.all_cells.cells, width * width)
        for index in range(residents):
            resident = Resident(self)
            resident.cell, resident.group = self.empty_cells.pop(), index % 2

    def step(self) -> None:
        self.agents.shuffle_do("step")


class Animal(CellAgent):
    gain: int
    min_energy: int

    def __init__(self, model: Model, cell: Cell, energy: float) -> None:
        super().__init__(model)
        self.cell, self.energy = cell, energy

    def step(self, birth_probability: float) -> None:
        self.cell = self.cell.neighborhood.select_random_cell()
        self.energy += self.gain * self.eat() - 1
        if self.energy < self.min_energy:
            self.remove()
        elif self.random.random() < birth_probability:
            self.energy /= 2
            type(self)(self.model, self.cell, self.energy)


class Sheep(Animal):
    gain, min_energy = 5, 1

    def eat(self) -> bool:
        model = self.model
        if grown := model.grown_at[self.cell] <= model.steps:
            model.grown_at[self.cell] = model.steps + model.regrowth
        return grown


class Wolf(Animal):
    gain, min_energy = 13, 0

    def eat(self) -> bool:
        if prey := [animal for animal in self.cell.agents if isinstance(animal, Sheep)]:
            self.random.choice(prey).remove()
        return bool(prey)


class WolfSheep(Model):
    def __init__(
        self,
        width: int,
        sheep: int,
        wolves: int,
        regrowth: int,
        sheep_birth: float,
        wolf_birth: float,
        seed: int,
    ) -> None:
        super().__init__(seed=seed)
        self.regrowth, self.birth_probabilities, self.check = (
            regrowth,
            {Sheep: sheep_birth, Wolf: wolf_birth},
            0,
        )
        self.grid = OrthogonalMooreGrid((width, width), random=self.random)
        cells, randint = self.grid.all_cells.cells, self.random.randint
        self.grown_at = {cell: 1 + randint(0, 1) * randint(1, regrowth) for cell in cells}
        for kind, count in ((Sheep, sheep), (Wolf, wolves)):
            for cell in self.random.choices(cells, k=count):
                kind(self, cell, randint(1, 2 * kind.gain))

    def step(self) -> None:
        self.check += len(self.agents)
        for kind, birth_probability in self.birth_probabilities.items():
            self.agents_by_type[kind].shuffle_do("step", birth_probability)


MODELS = {"flocking": Flocking, "schelling": Schelling, "wolfsheep": WolfSheep}


def main() -> None:
    *parameters, steps, repeats = map(json.loads, sys.argv[2:])
    seconds, checks = [], []
    for seed in range(1, repeats + 1):
        start = time.perf_counter()
        model = MODELS[sys.argv[1]](*parameters, seed=seed)
        for _ in range(steps):
            model.step()
        seconds.append(time.perf_counter() - start)
        checks.append(model.check)
    print(json.dumps({"seconds": median(seconds), "check": mean(checks)}))


if __name__ == "__main__":
    main()
