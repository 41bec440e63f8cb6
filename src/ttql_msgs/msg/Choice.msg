# One of the learner's decisions, with all that a picture of it needs.

int32 NO_ACTION=-1          # The run is paused.

Step step                   # What it decides on.
uint64 seed
int32 action
float32[] values            # One for each action. With discrete states, each state's in turn.

# x, y and z of each point, oldest first.
float32[] path_m            # The episode so far.
float32[] terminals_m       # Where the task ended earlier episodes: a drone's crash sites.
