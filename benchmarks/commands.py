"""How long do the commands take? Run `python benchmarks/commands.py` on idle cores, for a table in Markdown.

Each command starts a process of its own, on an empty store unless it is a repeat. Takes about two minutes.
"""

import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

# These compile the solvers and build matplotlib's list of fonts.
WARM_UP = ["advise --N 40 --m 20 --s 2 --draws 4", "advise --N 40 --m 20 --s 2 --draws 4 --gauge slope"]
AGAIN = "The same again, from the store"
COMMANDS = [
    "--help",
    "list",
    "show subgaussian-rip",
    "new hunch.toml",
    "predict --N 10000 --m 2500 --s 10",
    "predict --N 10000 --m 2500 --s 2 --gauge nuclear",
    "predict --N 10000 --m 2500 --s 10 --gauge examples/elastic.py:Elastic",
    "advise --N 400 --m 100 --s 3 --eta 0.01",
    "advise --N 4000 --m 1000 --s 10 --eta 0.01",
    "advise --N 4000 --m 1000 --s 400 --eta 0.01",
    "advise --N 200 --m 5000 --s 10 --eta 0.1",
    "advise --N 50000 --m 100 --s 3 --eta 0.01",
    "advise --N 2000 --m 500 --s 5 --eta 0.01 --gauge 'group(size=4)'",
    "advise --N 1024 --m 500 --s 2 --eta 0.01 --gauge nuclear",
    "run examples/false_conjecture.toml",
    "replay reports/false_conjecture/false_conjecture.counterexample.json",
    "run headline --jobs 1",
    "run headline --jobs 2",
    AGAIN,
    "summarise reports/headline/results.json",
]


def seconds(command, folder):
    program = [sys.executable, "-c", "from checks.cli import main; main()", *shlex.split(command)]
    environment, start = os.environ | {"GAUGECHECK_CACHE": str(folder / "store")}, time.perf_counter()
    done = subprocess.run(program, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"gaugecheck {command} failed:\n{done.stderr}")
    return time.perf_counter() - start


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(Path(__file__).parent.parent / "examples", folder / "examples")
        for command in WARM_UP:
            seconds(command, folder)
        print("| Command | Seconds |\n|---|---|")
        for index, command in enumerate(COMMANDS):
            if command == AGAIN:
                print(f"| {AGAIN} | {seconds(COMMANDS[index - 1], folder):.2f} |", flush=True)
                continue
            shutil.rmtree(folder / "store", ignore_errors=True)
            print(f"| `{command}` | {seconds(command, folder):.2f} |", flush=True)
