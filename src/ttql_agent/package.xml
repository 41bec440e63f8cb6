<?xml version="1.0"?>
<package format="3">
  <name>ttql_agent</name>
  <version>0.1.0</version>
  <description>Transfer Q-learning: the agents, the tasks, their nodes and the ttql command.</description>
  <maintainer email="maintainers@ttql.invalid">The ttql maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>ttql_msgs</exec_depend>
  <exec_depend>ttql_ros</exec_depend>
  <exec_depend>drone_sim</exec_depend>
  <exec_depend>airsim_bridge</exec_depend>
  <exec_depend>gridworld_sim</exec_depend>
  <exec_depend>flight_guard</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>
  <exec_depend>python3-filelock</exec_depend>
  <exec_depend>python3-gymnasium-pip</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-numba</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-psutil</exec_depend>
  <exec_depend version_gte="2.10">python3-pydantic</exec_depend>
  <exec_depend>python3-pytorch-pip</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-tensorboard-pip</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <!-- safetensors and threadpoolctl have no rosdep keys. docs/install.md takes them from pip. -->

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
