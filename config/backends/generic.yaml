# Any driver that takes body-frame velocities in SI units. Names are relative to `namespace`.
command_topic: driver/cmd_vel
command_type: twist_stamped
image_topic: camera/image_raw
depth_topic: depth/image_raw
odom_topic: odom
