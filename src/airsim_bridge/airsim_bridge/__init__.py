"""AirSim as a vehicle, and a stand-in server for trying it without Unreal."""
