"""What happens in a 3D viewer, decided without knowing which one."""
