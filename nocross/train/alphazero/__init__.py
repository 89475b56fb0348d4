"""AlphaZero: search-improved self-play. The workers import no torch."""
