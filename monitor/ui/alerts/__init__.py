"""The alert banner, list, evidence and tones."""
