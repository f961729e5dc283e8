"""Brings what earlier releases stored into today's formats, as it is loaded. No other code knows of older formats."""
