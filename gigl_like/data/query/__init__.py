"""Compiles a database and a predictive query to ordinary tables and a task. `compiler.py` lists the steps."""
