from setuptools import find_packages, setup

setup(
    name="flight_guard",
    version="0.1.0",
    packages=find_packages(exclude=["test"]),
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/flight_guard"]),
        ("share/flight_guard", ["package.xml"]),
    ],
    entry_points={"console_scripts": ["flight_guard = flight_guard.node:main"]},
)
