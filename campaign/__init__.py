"""What to compute: specs, designs, physics, the engine and analysis."""
