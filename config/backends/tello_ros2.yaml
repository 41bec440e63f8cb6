# A Tello through tentone/tello-ros2: sticks from -100 to 100, in the order of the Tello's SDK.
# No depth, and its odometry has no position.
command_topic: /control
command_type: twist
full_stick: 100
whole_sticks: true
linear_x: right
linear_y: forward
angular_z: right
image_topic: /image_raw
# From the driver's own calibration file. Subscribing to its camera_info would break the driver's
# status thread, which sets fields that ROS 2 doesn't have.
image_fov_deg: 55
