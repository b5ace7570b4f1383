"""Fit the default method to PHEME, and print its parameters beside those that ship.

    python benchmarks/verdict_weights.py DATA

Run it after any change to the text models or the clustering. The four coefficients are the
defaults of `models.corroboration.Corroboration`, and the two thresholds those of
`pipeline.verdicts.testimony.DefaultMethod`.
"""

import argparse
import tempfile
from pathlib import Path

from truthsift.evaluation.held_out import HeldOutEvents
from truthsift.evaluation.verdict_fit import fit_parameters
from truthsift.pipeline.verdicts.testimony import DefaultMethod

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    with tempfile.TemporaryDirectory() as scratch:
        fitted = fit_parameters(HeldOutEvents(parser.parse_args().data, Path(scratch)).of("pheme"))
    print("| Parameter | Fitted | Shipped |\n|---|--:|--:|")
    for name, value in fitted.items():
        print(f"| `{name}` | {value} | {getattr(DefaultMethod, name)} |")
