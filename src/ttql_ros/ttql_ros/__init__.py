"""What all of ttql's nodes share: settings, start and stop, lock-step and the vehicle protocol."""
