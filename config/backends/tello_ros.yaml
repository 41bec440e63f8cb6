# A Tello through clydemcqueen/tello_ros: sticks from -1 to 1 with ROS's signs. No depth or odometry.
command_topic: /cmd_vel
command_type: twist
full_stick: 1
image_topic: /image_raw
