<?xml version="1.0"?>
<package format="3">
  <name>ttql_ros</name>
  <version>0.1.0</version>
  <description>What all of ttql's nodes share: settings, start and stop, lock-step and the vehicle protocol.</description>
  <maintainer email="maintainers@ttql.invalid">The ttql maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>ttql_msgs</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-filelock</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-psutil</exec_depend>
  <exec_depend version_gte="2.10">python3-pydantic</exec_depend>
  <exec_depend>python3-yaml</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
