"""The parts of tNMijF: relations between posts, the start, and the joint factorisation."""
