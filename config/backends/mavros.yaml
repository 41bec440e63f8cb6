# PX4 or ArduPilot through MAVROS, with a RealSense camera.
command_topic: /mavros/setpoint_velocity/cmd_vel
command_type: twist_stamped
# MAVROS never reads frame_id. This node's `mav_frame` decides, and its default means east-north-up.
mav_frame_node: /mavros/setpoint_velocity
odom_topic: /mavros/local_position/odom
image_topic: /camera/camera/color/image_raw
depth_topic: /camera/camera/depth/image_rect_raw
