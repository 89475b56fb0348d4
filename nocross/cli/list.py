"""`nocross list`."""

import json

from nocross.cli import options


def list(as_json: options.AsJson = False) -> None:
    """List the presets and the shipped models, each with its purpose and rating."""
    from nocross.experiments.catalogue import catalogue

    rows = catalogue()
    if as_json:
        print(json.dumps(rows))
        return
    for row in rows:
        rating = "-" if row["rating"] is None else row["rating"]
        print(f"{row['kind']:<7} {row['name']:<13} {rating:>5}  {row['purpose']}")
    scale = rows[0]["scale"]  # which all the rows share
    print(f"The ratings are on {scale}, without search. Random play is 0.")
