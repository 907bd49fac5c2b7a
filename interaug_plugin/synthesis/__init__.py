"""New training data from old: interpolated motion, views, bodies and detector noise."""
