"""Figures: functions of a result that return a Matplotlib figure, and leave pyplot alone."""
