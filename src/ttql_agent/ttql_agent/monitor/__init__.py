"""The `monitor` node, which shows a run to rviz and rqt. docs/watching.md lists its topics."""
