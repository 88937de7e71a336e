"""Checks the dependencies between the files under src/, as the symbols in their object files show.

Fails on a cycle of more than three files, on any cycle between directories, and on a directory that
uses one that add_subdirectory adds later.
"""

import argparse
import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

MAX_CYCLE_FILE_COUNT = 3
UNDEFINED_SYMBOL_TYPES = "Uvw"

Graph = dict[Path, set[Path]]
SymbolUses = dict[tuple[Path, Path], str]  # For each (user, definer) pair of files, one symbol.


def find_object_files(root: Path, build_directory: Path) -> dict[str, Path]:
    """Maps each object file to its source. Unlike a glob, this skips those of deleted sources."""
    commands = json.loads((build_directory / "compile_commands.json").read_text())
    return {
        str(Path(command["directory"], command["output"])): source.relative_to(root)
        for command in commands
        if (source := Path(command["file"]).resolve()).is_relative_to(root / "src")
    }


def read_symbol_uses(sources: dict[str, Path]) -> SymbolUses:
    command = ["nm", "--extern-only", "--portability", "--print-file-name", *sources]
    definers: dict[str, set[Path]] = defaultdict(set)
    users: dict[str, set[Path]] = defaultdict(set)
    for line in subprocess.check_output(command, text=True).splitlines():
        object_file, _, entry = line.rpartition(": ")
        symbol, symbol_type = entry.split()[:2]
        table = users if symbol_type in UNDEFINED_SYMBOL_TYPES else definers
        table[symbol].add(sources[object_file])
    return {
        (user, definer): symbol
        for symbol in sorted(users)
        for user in users[symbol]
        for definer in definers[symbol]
    }


def find_reachable(graph: Graph, start: Path) -> set[Path]:
    reached, pending = {start}, [start]
    while pending:
        successors = graph.get(pending.pop(), set()) - reached
        reached |= successors
        pending += successors
    return reached


def find_cycles(edges: set[tuple[Path, Path]], min_size: int) -> list[list[str]]:
    """Returns the strongly connected components that have at least `min_size` nodes."""
    graph: Graph = defaultdict(set)
    for source, target in edges:
        graph[source].add(target)
    reachable = {node: find_reachable(graph, node) for node in graph}
    components = {
        frozenset(other for other in reachable[node] if node in reachable.get(other, ()))
        for node in graph
    }
    return sorted(sorted(map(str, nodes)) for nodes in components if len(nodes) >= min_size)


def list_subdirectories(root: Path, directory: Path) -> list[Path]:
    """Lists the directories that add_subdirectory adds below `directory`, depth first."""
    text = (root / directory / "CMakeLists.txt").read_text()
    directories = []
    for name in re.findall(r"^\s*add_subdirectory\(\s*([^\s)]+)", text, re.MULTILINE):
        directories += [directory / name, *list_subdirectories(root, directory / name)]
    return directories


def find_order_violations(uses: SymbolUses, directories: list[Path]) -> list[str]:
    """A directory and its own subdirectories are not ordered relative to each other."""
    violations = []
    for (user, definer), symbol in sorted(uses.items()):
        user_side = [path for path in directories if path in user.parents]
        definer_side = [path for path in directories if path in definer.parents]
        for source, target in zip(user_side, definer_side, strict=False):
            if source != target:
                if directories.index(source) < directories.index(target):
                    violations.append(
                        f"{user} uses {symbol} from {definer}, but {target} is added after {source}"
                    )
                break
    return violations


def find_problems(root: Path, sources: dict[str, Path]) -> list[str]:
    uses = read_symbol_uses(sources)
    file_cycles = find_cycles(set(uses), MAX_CYCLE_FILE_COUNT + 1)
    directory_cycles = find_cycles({(user.parent, definer.parent) for user, definer in uses}, 2)
    return [
        *(f"cycle of {len(cycle)} files: {' '.join(cycle)}" for cycle in file_cycles),
        *(f"cycle between directories: {' '.join(cycle)}" for cycle in directory_cycles),
        *find_order_violations(uses, list_subdirectories(root, Path("src"))),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", type=Path, default=Path(__file__).parents[1], help="source tree")
    parser.add_argument("--build-directory", type=Path, help="default: build/ in the source tree")
    options = parser.parse_args()
    root = options.root.resolve()
    build_directory = options.build_directory or root / "build"
    if not (build_directory / "compile_commands.json").exists():
        parser.error(f"{build_directory} has no compile_commands.json: run `make lint-cycles`")
    sources = find_object_files(root, build_directory)
    if not sources:
        parser.error(f"{build_directory} compiles no file under {root / 'src'}")
    if missing := [path for path in sources if not Path(path).exists()]:
        parser.error(f"{missing[0]} is not built: run `make lint-cycles`")
    problems = find_problems(root, sources)
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
