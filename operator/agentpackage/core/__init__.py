"""What every vendor shares: problems, plans, ceilings and the two interfaces."""
