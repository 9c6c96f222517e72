import ast
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src" / "nearwise"
LAYERS = [
    *("lazy", "files", "threads", "arrays", "jit", "simd", "metrics", "kernels", "search"),
    *("scoring", "stats", "data", "report", "estimators", "study", "storage", "distributed"),
    *("papers", "cli", "__main__", "__init__"),
]


def test_imports_point_one_way():
    upward = []
    for file in SOURCE.rglob("*.py"):
        own = LAYERS.index(file.relative_to(SOURCE).parts[0].removesuffix(".py"))
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            ours = isinstance(node, ast.ImportFrom) and node.module.startswith("nearwise.")
            if ours and LAYERS.index(node.module.split(".")[1]) > own:
                upward.append(f"{file.relative_to(SOURCE)} imports {node.module}")
    assert upward == []


def test_the_library_needs_only_numpy_scipy_scikit_learn_and_numba():
    code = """
import sys
for name in "polars pandas fastexcel PIL matplotlib jinja2 cyclopts rich dask".split():
    sys.modules[name] = None
from nearwise import KNeighborsClassifier, KNeighborsClassifierCV, compare, load, save
X, y = [[0, 1], [0, 2], [5, 5], [6, 5]] * 5, list("aabb") * 5
print(KNeighborsClassifier(1).fit(X, y).predict([[6, 6]])[0])
print(compare(X, y, metrics=["shasd"], scalers=["zscore"], k=[1], cv="2").best.score)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["b", "1.0"]
