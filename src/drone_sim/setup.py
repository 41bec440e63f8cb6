from setuptools import find_packages, setup

setup(
    name="drone_sim",
    version="0.1.0",
    packages=find_packages(exclude=["test"]),
    package_data={"drone_sim": ["worlds/*.yaml"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/drone_sim"]),
        ("share/drone_sim", ["package.xml"]),
    ],
    entry_points={"console_scripts": ["drone_sim = drone_sim.node:main"]},
)
