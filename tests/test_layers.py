import ast
from graphlib import TopologicalSorter
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "coparse"

# Imports follow the data: a room, or a top-level module, imports only from itself and from the lines above its own.
LAYERS = [
    "errors",
    "checks system",
    "media supervoxels networks settings",
    "annotations objects",
    "collection describe training model",
    "datasets labellers paint",
    "hints",
    "results",
    "report exports",
    "pipeline assist",
    "api editor",
    "review",
    "cli",
]
DEPTH = {room: depth for depth, line in enumerate(LAYERS) for room in line.split()}


def imports():
    """Every (module, what it imports), whether at its top or inside a function."""
    for path in PACKAGE.rglob("[!_]*.py"):
        module = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((module, prefix + alias.name) for alias in node.names)
                if prefix:
                    yield module, node.module


def room(module):
    return module.split(".")[1]


def test_imports_go_one_way():
    graph = {}
    for module, target in imports():
        if target.startswith("coparse."):
            assert room(module) == room(target) or DEPTH[room(module)] > DEPTH[room(target)], (module, target)
            graph.setdefault(module, set()).add(target)
    TopologicalSorter(graph).prepare()  # raises on a cycle within a room


def test_hydra_and_torch_stay_in_their_rooms():
    pairs = {(room(module), target.split(".")[0]) for module, target in imports()}
    assert {name for name, library in pairs if library == "hydra"} == {"cli"}
    without = {"media", "annotations", "datasets", "supervoxels", "results", "report", "exports"}
    assert not {name for name, library in pairs if library == "torch"} & without
