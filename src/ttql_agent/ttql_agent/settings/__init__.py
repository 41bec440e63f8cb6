"""Each job's settings, composed from the sections that the packages own."""
