"""Draw the validator's pictures in docs/images: game.gif and ending.png."""

from pathlib import Path

from nocross.viz import view

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def main() -> None:
    view(seed=1, save=IMAGES / "game.gif")
    view(seed=17, last=4, save=IMAGES / "ending.png")


if __name__ == "__main__":
    main()
