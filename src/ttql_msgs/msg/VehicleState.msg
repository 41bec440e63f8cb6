# Goes with every camera frame, under the same stamp.

std_msgs/Header header
uint64 episode
uint32 step                     # 0 is the frame after a reset.
geometry_msgs/Point position    # In the odom frame.
float64 distance_m              # Horizontal path length since the reset.
bool collided
bool interrupted                # The episode can't go on, through no fault of the policy.
