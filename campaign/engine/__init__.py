"""Batches of runs through the compiled stepper: a table of parameters in, a table of metrics out."""
