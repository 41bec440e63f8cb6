from setuptools import find_packages, setup

setup(
    name="airsim_bridge",
    version="0.1.0",
    packages=find_packages(exclude=["test"]),
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/airsim_bridge"]),
        ("share/airsim_bridge", ["package.xml"]),
    ],
    entry_points={"console_scripts": ["airsim_bridge = airsim_bridge.node:main"]},
)
