import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGES = ("hearth", "flames", "graphs", "profiler_site", "benchmarks")


def test_possessive_groups_are_safe_on_early_python_3_11():
    """graphs/hlo/attributes.py says why. Later versions run an unguarded group rightly, so no other test would tell."""
    unguarded = re.compile(r"(?<!\|\(\?!\))(?<!\\)\)(?:[*+?]|\{+[\d,]+\}+)\+")
    files = [file for package in PACKAGES for file in (ROOT / package).rglob("*.py")]
    assert files
    assert [str(file.relative_to(ROOT)) for file in files if unguarded.search(file.read_text())] == []
