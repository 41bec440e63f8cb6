"""Transfer Q-learning. Importing this package registers its Gymnasium environments."""

import gymnasium

gymnasium.register("ttql/Drone-v0", entry_point="ttql_agent.environments:make_drone")
gymnasium.register("ttql/DroneRos-v0", entry_point="ttql_agent.nodes.graph_env:GraphEnv")
gymnasium.register("ttql/Gridworld-v0", entry_point="ttql_agent.environments:make_gridworld")
