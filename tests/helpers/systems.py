"""Marks for the tests that need what one kind of system lacks."""

import os

import pytest

IS_WINDOWS = os.name == "nt"

needs_windows = pytest.mark.skipif(not IS_WINDOWS, reason="only Windows behaves so")


def needs_posix(feature):
    return pytest.mark.skipif(IS_WINDOWS, reason=f"Windows has no {feature}")
