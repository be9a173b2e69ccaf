"""The 188 mutagenesis molecules from tables to structures, with the task that `relmine task new` writes."""

import argparse
from pathlib import Path

from benchmarks.extract import loaded
from relmine.contract.evaluate import EvaluateRequest
from relmine.contract.mine import MineRequest
from relmine.contract.task import NewTask
from relmine.pipeline.run import run
from relmine.tasks.draft.folder import new_task

# The four numbers that chemists gave for each whole molecule.
DESCRIPTORS = ["ind1", "inda", "logp", "lumo"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder that holds mutagenesis/.")
    options = parser.parse_args()
    with loaded(options.data / "mutagenesis", "mutagenesis") as context:
        task = context.settings.home / "molecules"
        summary, _ = new_task(task, NewTask(root="Molecule", label="mutagenic", depth=1), context)
        print("\n".join(summary))
        for title, exclude in ("all the tables", []), ("atoms and bonds alone", DESCRIPTORS):
            print(f"\nWith {title}:")
            for found in run(MineRequest(task=str(task), exclude=exclude, top=3), context).structures:
                print(f"  {found.description}: {found.table}, significant: {found.significant}")
            result = run(EvaluateRequest(task=str(task), exclude=exclude, methods=["top", "model"]), context)
            print(f"  10-fold accuracy of the larger class: {result.majority_accuracy:.1%}")
            for method, figures in result.methods.items():
                print(f"  10-fold accuracy of {method}: {figures.accuracy:.1%}, complete: {figures.complete}")


if __name__ == "__main__":
    main()
