"""From a sweep to a figure: the threshold of an epidemic on three kinds of network."""

import matplotlib.pyplot as plt

import agency

grid = {"topology": ["random", "small_world", "scale_free"], "transmission": "0:0.12:0.01"}
runs = agency.sweep("epidemic", vary=grid, replicates=20, seed=1)

figure, axes = plt.subplots(figsize=(6, 3.5), layout="constrained")
for topology, group in runs.groupby("topology"):
    cases = group.groupby("transmission")["recovered"].agg(["mean", "sem"])
    axes.errorbar(cases.index, cases["mean"], 2 * cases["sem"], marker=".", label=topology)
axes.set(xlabel="Chance of transmission", ylabel="Cases among 1,000 people")
axes.legend()
figure.savefig("threshold.png", dpi=120)
