<?xml version="1.0"?>
<package format="3">
  <name>airsim_bridge</name>
  <version>0.1.0</version>
  <description>AirSim as a vehicle, and a stand-in server for trying it without Unreal.</description>
  <maintainer email="maintainers@ttql.invalid">The ttql maintainers</maintainer>
  <license>Apache-2.0</license>

  <exec_depend>ttql_ros</exec_depend>
  <exec_depend>drone_sim</exec_depend>
  <exec_depend>python3-filelock</exec_depend>
  <exec_depend>python3-msgpack</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend version_gte="2.10">python3-pydantic</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
