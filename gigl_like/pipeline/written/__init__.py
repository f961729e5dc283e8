"""Scores what an inferencer wrote earlier against what has happened since."""
