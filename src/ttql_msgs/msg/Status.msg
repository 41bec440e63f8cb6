# How the learner's run is going. The counts begin when the learner starts.

uint8 RUNNING=0
uint8 PAUSED=1
uint8 WAITING=2             # For the operator, who must enable the flight guard.

std_msgs/Header header
uint8 state
uint64 steps
uint64 episodes             # Those that have ended.

# Those of return, loss, exploration, transfer_share and tau that the run has.
string[] figure_names
float64[] figure_values
