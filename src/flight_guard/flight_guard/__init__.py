"""The safety limits between a policy and a real drone, and its driver profiles."""
