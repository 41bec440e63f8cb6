# The learner's answer to a Step. Sending it again is harmless.

std_msgs/Header header      # The stamp of the Step that it answers.
uint64 seed                 # With the episode and the step, the key of the action's noise.
uint64 episode
uint32 step
uint32 action
