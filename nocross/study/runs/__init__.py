"""What runs have recorded, read without torch: their settings, their facts and their cost."""
