"""A headless indoor drone simulator with a compiled colour and depth camera."""
