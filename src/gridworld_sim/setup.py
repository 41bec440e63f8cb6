from setuptools import find_packages, setup

setup(
    name="gridworld_sim",
    version="0.1.0",
    packages=find_packages(exclude=["test"]),
    package_data={"gridworld_sim": ["maps/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/gridworld_sim"]),
        ("share/gridworld_sim", ["package.xml"]),
    ],
    entry_points={"console_scripts": ["gridworld = gridworld_sim.node:main"]},
)
