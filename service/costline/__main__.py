"""`python -m costline`, for when the script is not on the path."""

from costline.server.cli import app

if __name__ == "__main__":
    app(prog_name="costline")
