<?xml version="1.0"?>
<package format="3">
  <name>drone_sim</name>
  <version>0.1.0</version>
  <description>A headless indoor drone simulator with a compiled colour and depth camera.</description>
  <maintainer email="maintainers@ttql.invalid">The ttql maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>ttql_ros</exec_depend>
  <exec_depend>python3-numba</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend version_gte="2.10">python3-pydantic</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-pil</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
