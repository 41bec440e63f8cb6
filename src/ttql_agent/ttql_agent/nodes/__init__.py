"""The ROS 2 nodes: each converts messages and calls code that knows nothing of ROS."""
