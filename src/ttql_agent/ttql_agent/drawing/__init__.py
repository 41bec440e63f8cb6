"""Pictures of a flight, for the monitor and for videos. No ROS, no files."""
