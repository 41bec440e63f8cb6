# What the learner hears: the outcome of its last action, or an episode's first observation.

std_msgs/Header header      # The stamp of the frame that this step was made from.
uint64 episode
uint32 step                 # 0 is the observation after a reset.

sensor_msgs/Image image     # The observation, in a task with pictures.
int64 state                 # The observation, in a task with discrete states.

float64 reward
bool terminated             # The task ended the episode, so nothing follows this state.
bool truncated              # The episode was cut short, so the state still has a value.
bool interrupted            # The vehicle failed, so this step is no outcome of the action.
bool unscored               # There was no depth to judge by, so the reward means nothing.

# For the records; the learner doesn't act on these.
geometry_msgs/Point position
float64 distance_m          # Horizontal path length since the reset.
bool collided
