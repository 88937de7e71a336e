"""Reads place/transition nets from PNML, and writes them for Graphviz and for Spin.

The first word of a transition's id is the actor that fires it. A net's `toolspecific` element gives
the `bound` on every place, the markings that are `final` if it ends, and its own `claim`s in LTL.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

NETS = Path(__file__).parent / "nets"
NAMESPACE = {"": "http://www.pnml.org/version-2009/grammar/pnml"}
ACTOR_COLOURS = ["#cfe3f7", "#fde2bd", "#d3efcf"]


@dataclass
class Transition:
    name: str
    inputs: dict[str, int] = field(default_factory=dict)
    outputs: dict[str, int] = field(default_factory=dict)

    @property
    def actor(self) -> str:
        return self.name.partition("_")[0]

    @property
    def guard(self) -> str:
        return " && ".join(f"{place} >= {count}" for place, count in self.inputs.items()) or "true"


class Arc(NamedTuple):
    source: str
    target: str
    weight: int
    is_read_arc: bool = False  # Two opposite arcs, which leave the marking unchanged.


@dataclass
class Net:
    marking: dict[str, int]
    transitions: list[Transition]
    claims: dict[str, str]

    @property
    def actors(self) -> list[str]:
        return list(dict.fromkeys(transition.actor for transition in self.transitions))

    @property
    def arcs(self) -> list[Arc]:
        arcs = []
        for transition in self.transitions:
            read_places = dict(transition.inputs.items() & transition.outputs.items())
            arcs += [
                Arc(place, transition.name, n, place in read_places)
                for place, n in transition.inputs.items()
            ]
            arcs += [
                Arc(transition.name, p, n)
                for p, n in transition.outputs.items()
                if p not in read_places
            ]
        return arcs


def list_nets() -> list[str]:
    return sorted(path.stem for path in NETS.glob("*.pnml"))


def load_net(name: str) -> Net:
    return parse_net((NETS / f"{name}.pnml").read_text())


def parse_net(pnml: str) -> Net:
    root = ElementTree.fromstring(pnml)

    def find_all(tag: str) -> list[ElementTree.Element]:
        return root.findall(f".//{tag}", NAMESPACE)

    marking = {
        place.attrib["id"]: int(place.findtext("initialMarking/text", "0", NAMESPACE))
        for place in find_all("place")
    }
    transitions = {
        transition.attrib["id"]: Transition(transition.attrib["id"])
        for transition in find_all("transition")
    }
    for arc in find_all("arc"):
        source, target = arc.attrib["source"], arc.attrib["target"]
        weight = int(arc.findtext("inscription/text", "1", NAMESPACE))
        if source in marking and target in transitions:
            transitions[target].inputs[source] = weight
        elif source in transitions and target in marking:
            transitions[source].outputs[target] = weight
        else:
            raise ValueError(f"arc {source} -> {target} does not join a place and a transition")

    (bound,) = find_all("bound")
    live_conditions = [transition.guard for transition in transitions.values()] + [
        str(e.text) for e in find_all("final")
    ]
    claims = {
        "bounded": f"always ({' && '.join(f'{place} <= {bound.text}' for place in marking)})",
        "no_deadlock": f"always ({' || '.join(live_conditions)})",
        **{claim.attrib["name"]: str(claim.text) for claim in find_all("claim")},
    }
    return Net(marking, list(transitions.values()), claims)


def to_promela(net: Net) -> str:
    """Each actor is a process, so Spin's weak fairness schedules every enabled actor."""
    lines = [f"byte {place} = {count};" for place, count in net.marking.items()]
    for actor in net.actors:
        lines.append(f"active proctype the_{actor}() {{ do")
        for transition in net.transitions:
            if transition.actor == actor:
                effects = [f"{place} = {place} - {n}" for place, n in transition.inputs.items()]
                effects += [f"{place} = {place} + {n}" for place, n in transition.outputs.items()]
                lines.append(
                    f":: atomic {{ {transition.guard}; {'; '.join(effects)} }} // {transition.name}"
                )
        lines.append("od }")
    lines += [f"ltl {name} {{ {formula} }}" for name, formula in net.claims.items()]
    return "\n".join(lines) + "\n"


def format_label(name: str) -> str:
    return name.replace("_", " ")


def to_dot(net: Net) -> str:
    lines = [
        "digraph { nodesep=0.25; ranksep=0.18",
        'node [fontname="DejaVu Sans" fontsize=10]',
        'edge [fontname="DejaVu Sans" fontsize=10 arrowsize=0.7]',
    ]
    for place, count in net.marking.items():
        tokens = " " + "●" * count if count else ""
        lines.append(f'"{place}" [margin=0.02 height=0.3 label="{format_label(place)}{tokens}"]')
    for transition in net.transitions:
        colour = ACTOR_COLOURS[net.actors.index(transition.actor) % len(ACTOR_COLOURS)]
        lines.append(
            f'"{transition.name}" [shape=box height=0.2 margin="0.06,0.03" style=filled'
            f' fillcolor="{colour}" label="{format_label(transition.name)}"]'
        )
    for arc in net.arcs:
        style = ["style=dashed dir=both color=gray40"] * arc.is_read_arc
        style += [f'label=" {arc.weight}"'] * (arc.weight > 1)
        lines.append(f'"{arc.source}" -> "{arc.target}" [{" ".join(style)}]')
    return "\n".join([*lines, "}"]) + "\n"
