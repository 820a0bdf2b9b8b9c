"""Many structures: their states, and all against all."""
