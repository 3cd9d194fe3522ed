"""The scoreboard: plants faults in real jobs, and holds the reports against what happened."""
