"""The nodes that show a run. None of them can end it. This module imports no ROS."""

import importlib.util
import shutil

from ttql_agent.graph import NodeSpec
from ttql_agent.settings.drone import DroneSettings
from ttql_agent.settings.layers import CONFIG
from ttql_agent.settings.run import GraphSettings
from ttql_ros.errors import TtqlError


def watching_nodes(job: str, settings: GraphSettings) -> list[NodeSpec]:
    parameters = {"job": job, **settings.values_of(type(settings))}
    nodes = [NodeSpec("ttql_agent", "monitor", parameters, optional=True)]
    is_drone = isinstance(settings, DroneSettings)
    # A real drone's TF is its driver's. A simulation's stays in its namespace, off any robot's /tf.
    simulated = not (isinstance(settings, DroneSettings) and settings.is_real)
    if simulated and importlib.util.find_spec("tf2_msgs"):
        nodes.append(NodeSpec("ttql_agent", "pose_tf", {"camera": is_drone}, optional=True))
    if settings.rviz:
        view = (CONFIG / "rviz" / f"{job}.rviz").resolve()
        if not view.is_file():
            raise TtqlError(f"the {job} job has no view for rviz. Leave rviz:=true out.")
        if not shutil.which("rviz2"):
            raise TtqlError(
                "rviz:=true needs rviz2, which is not on the PATH. Source a ROS 2 installation "
                "that has it, or leave rviz:=true out."
            )
        remappings = {"/tf": "tf", "/tf_static": "tf_static"} if simulated else {}
        arguments = ["-d", str(view)]
        nodes.append(NodeSpec("rviz2", "rviz2", {}, remappings, optional=True, arguments=arguments))
    return nodes
