"""The build back end of the repository's root, which builds the package in this folder."""

import os
from pathlib import Path

from hatchling.build import build_editable, build_wheel, get_requires_for_build_editable

__all__ = ["build_editable", "build_wheel", "get_requires_for_build_editable"]

os.chdir(Path(__file__).parent)
