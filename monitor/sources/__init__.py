"""Everything that yields blocks of samples."""
