"""The other side of the benchmark. Each line of JSON on stdin names a function and its arguments."""

import json
import sys
import warnings
from dataclasses import asdict
from importlib import import_module

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for line in sys.stdin:
        name, *args = json.loads(line)
        module, function = name.split(".")
        print(json.dumps(asdict(getattr(import_module(module), function)(*args))), flush=True)
