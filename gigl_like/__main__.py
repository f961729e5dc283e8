"""`python -m gigl_like` is `gigl-like`."""

from gigl_like.commands.cli import gigl_like

if __name__ == "__main__":
    gigl_like()
