from pathlib import Path

from setuptools import find_packages, setup

# Both folders are links to the top of the repository: a `..` in data_files would scatter files.
LAUNCH = Path("launch")
CONFIG = Path("ttql_agent/config")

setup(
    name="ttql_agent",
    version="0.1.0",
    packages=find_packages(exclude=["test"]),
    package_data={"ttql_agent": ["config/*/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/ttql_agent"]),
        ("share/ttql_agent", ["package.xml"]),
        ("share/ttql_agent/launch", [str(file) for file in LAUNCH.glob("*.py")]),
        *[
            (f"share/ttql_agent/config/{file.parent.name}", [str(file)])
            for file in CONFIG.glob("*/[!.]*")
        ],
    ],
    entry_points={
        "console_scripts": [
            "ttql = ttql_agent.cli:main",
            "depth_reward = ttql_agent.nodes.depth_reward:main",
            "learner = ttql_agent.nodes.learner:main",
            "monitor = ttql_agent.monitor.node:main",
            "pose_tf = ttql_agent.monitor.tf_node:main",
            "velocity_commander = ttql_agent.nodes.velocity_commander:main",
        ]
    },
)
