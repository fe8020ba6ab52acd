"""Time loading the rocke pack, and checklists ten times apart in size: python bench/checklist_load.py"""

import time
from collections.abc import Callable

from app.checklists import RULE_PARAMETERS
from checklist.loader import load, load_pack


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def synthetic(items: int) -> float:
    """Every item has its own patterns, so that no cache helps."""
    rows = "".join(
        f"  - id: A.{n}\n    text: {'It holds. ' * 20}\n"
        f"    when: {{paths: 'd{n}/**', changed: [a{items}_{n}, b{items}_{n}]}}\n"
        for n in range(items)
    )
    text = f"sections:\n- id: A\n  items:\n{rows}"
    return cpu_seconds(lambda: load(text, name="bench", origin="bench.yml", read=lambda _name: None))


if __name__ == "__main__":
    print(f"rocke, first load in a process: {cpu_seconds(lambda: load_pack('rocke', rules=RULE_PARAMETERS)):.3f} s")
    for size in (400, 4000):
        print(f"{size} items: {synthetic(size):.3f} s")
