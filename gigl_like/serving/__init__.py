"""Scores nodes, edges, graphs and lists on request, in a graph that takes new rows."""
