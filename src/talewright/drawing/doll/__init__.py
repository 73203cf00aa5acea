"""The jointed doll that people and most animals are drawn as. Start at `figure.draw_doll`."""
