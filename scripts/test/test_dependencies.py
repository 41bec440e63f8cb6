"""Whatever the source imports is declared, both to pip and to rosdep."""

import ast
import re
import sys
from itertools import chain
from pathlib import Path
from xml.etree import ElementTree

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from setuptools.config.pyprojecttoml import load_file

ROOT = Path(__file__).resolve().parents[2]
PACKAGES = sorted(path.parent.name for path in ROOT.glob("src/*/setup.py"))
PROJECT = load_file(ROOT / "pyproject.toml")["project"]

# A module's distribution, and its key in ros/rosdistro's rosdep/python.yaml if it has one.
LIBRARIES = {
    "cv2": ("opencv-python-headless", "python3-opencv"),
    "dask": ("distributed", None),
    "distributed": ("distributed", None),
    "filelock": ("filelock", "python3-filelock"),
    "gymnasium": ("gymnasium", "python3-gymnasium-pip"),
    "jinja2": ("jinja2", "python3-jinja2"),
    "matplotlib": ("matplotlib", "python3-matplotlib"),
    "msgpack": ("msgpack", "python3-msgpack"),
    "msgpackrpc": ("rpc-msgpack", None),
    "numba": ("numba", "python3-numba"),
    "numpy": ("numpy", "python3-numpy"),
    "PIL": ("pillow", "python3-pil"),
    "psutil": ("psutil", "python3-psutil"),
    "pydantic": ("pydantic", "python3-pydantic"),
    "safetensors": ("safetensors", None),
    "scipy": ("scipy", "python3-scipy"),
    "tensorboard": ("tensorboard", "python3-tensorboard-pip"),
    "threadpoolctl": ("threadpoolctl", None),
    "torch": ("torch", "python3-pytorch-pip"),
    "tqdm": ("tqdm", "python3-tqdm"),
    "yaml": ("pyyaml", "python3-yaml"),
}
ROS_PACKAGE = re.compile(r"rclpy|launch|launch_ros|ament_index_python|\w+_(msgs|srvs|interfaces)")


def imported_by(package):
    files = [
        *(ROOT / "src" / package / package).rglob("*.py"),
        *(ROOT / "src" / package / "launch").glob("*.py"),
    ]
    names = set()
    for file in files:
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                names.add(node.module)
    own = {package, *(file.stem for file in ROOT.glob("launch/*.py"))}
    return {name.partition(".")[0] for name in names} - sys.stdlib_module_names - own


@pytest.mark.parametrize("package", PACKAGES)
def test_package_xml_names_what_the_package_imports(package):
    manifest = ElementTree.parse(ROOT / "src" / package / "package.xml")
    declared = {element.text for element in manifest.iter("exec_depend")}
    needed = {LIBRARIES[name][1] if name in LIBRARIES else name for name in imported_by(package)}
    assert needed - {None} - declared == set()
    keys = {key for _, key in LIBRARIES.values()}
    assert {name for name in declared if name.startswith("python3-")} <= keys


def test_pyproject_names_every_library_that_the_source_imports():
    lines = chain(PROJECT["dependencies"], *PROJECT["optional-dependencies"].values())
    declared = {canonicalize_name(Requirement(line).name) for line in lines}
    imported = set().union(*map(imported_by, PACKAGES)) - set(PACKAGES)
    libraries = {name for name in imported if not ROS_PACKAGE.fullmatch(name)}
    assert libraries - LIBRARIES.keys() == set(), "Add it to LIBRARIES."
    assert {LIBRARIES[name][0] for name in libraries} - declared == set()


def test_pinned_versions_meet_what_pyproject_asks_for():
    lines = (ROOT / "requirements" / "python.txt").read_text().splitlines()
    pins = [Requirement(line) for line in lines if line and not line.startswith("#")]
    for wanted in map(Requirement, PROJECT["dependencies"]):
        versions = [str(pin.specifier)[2:] for pin in pins if pin.name == wanted.name]
        assert versions, f"{wanted.name} is not pinned"
        assert list(wanted.specifier.filter(versions)) == versions
