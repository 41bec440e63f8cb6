"""The tasks as Gymnasium environments, and the parts that the nodes share with them."""
