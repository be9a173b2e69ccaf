import os
import subprocess
import sys

PROGRAM = """
from relmine.kernels import kernel

@kernel
def add(x):
    return x + {step}

print(add(1), len(add.stats.cache_hits))
"""


def test_a_second_process_uses_the_cache_until_the_source_changes(tmp_path):
    def run(step):
        (tmp_path / "program.py").write_text(PROGRAM.format(step=step))
        environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
        return subprocess.check_output([sys.executable, tmp_path / "program.py"], env=environment).split()

    assert [run(1), run(1), run(2)] == [[b"2", b"0"], [b"2", b"1"], [b"3", b"0"]]
