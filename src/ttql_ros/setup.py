from setuptools import find_packages, setup

setup(
    name="ttql_ros",
    version="0.1.0",
    packages=find_packages(exclude=["test"]),
    package_data={"ttql_ros": ["*.xml"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/ttql_ros"]),
        ("share/ttql_ros", ["package.xml"]),
    ],
)
