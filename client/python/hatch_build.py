"""Builds what the package takes from the rest of the repository: its version, its stubs and the daemon."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from importlib.metadata import version as installed
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface

ROOT = Path(__file__).resolve().parents[2]
DAEMON = "perceptrond.exe" if sys.platform == "win32" else "perceptrond"


def run(*command: str, **env: str) -> str:
    return subprocess.check_output(command, cwd=ROOT, env=os.environ | env, text=True).strip()


class Version(MetadataHookInterface):
    """The last tag, and the commit if that is a later one."""

    def update(self, metadata: dict[str, Any]) -> None:
        has_git = (ROOT / ".git").exists() and shutil.which("git")
        described = run("git", "describe", "--tags", "--match", "v[0-9]*", "--always") if has_git else "source"
        tag = re.fullmatch(r"v([\d.]+)(?:-(.*))?", described)
        release, commit = tag.groups() if tag else ("0", described)
        metadata["version"] = f"{release}+{commit}" if commit else release


class Build(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not (ROOT / "go.mod").exists() or not shutil.which("go"):
            raise RuntimeError("building perceptron takes Go and the whole repository; its wheel needs neither")
        self.scratch = tempfile.TemporaryDirectory()
        editable = version == "editable"  # Its files are imported from where they lie.
        out = Path(self.root if editable else self.scratch.name)
        protos = sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("proto/perceptron/v1/*.proto"))
        protoc = (sys.executable, "-m", "grpc_tools.protoc", "-Iproto")
        run(*protoc, f"--python_out={out}", f"--pyi_out={out}", *protos)
        run(*protoc, f"--grpc_python_out={out}", "proto/perceptron/v1/service.proto")
        stubs, daemon = out / "perceptron/v1", out / "perceptron" / DAEMON
        (stubs / "__init__.py").write_text('"""The messages of the API."""\n')
        run(
            "go", "build", "-ldflags=-s -w", "-trimpath", "-o", str(daemon), "./server/cmd/perceptrond", CGO_ENABLED="0"
        )
        if not editable:
            build_data["force_include"] |= {str(stubs): "perceptron/v1", str(daemon): f"perceptron/{DAEMON}"}
        protobuf = re.findall(r"Protobuf Python Version: (\S+)", (stubs / "service_pb2.py").read_text())[0]
        build_data["dependencies"] += [f"grpcio>={installed('grpcio-tools')}", f"protobuf>={protobuf}"]
        build_data["tag"] = "py3-none-" + re.sub(r"[-.]", "_", platform())
        build_data["pure_python"] = False

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()


def platform() -> str:
    """Python may be built for two kinds of Mac at once, but the daemon is for this one."""
    return sysconfig.get_platform().replace("universal2", os.uname().machine if sys.platform == "darwin" else "")
