"""The agents and their rules. Nothing here knows of ROS or of files."""
