"""CSV and Parquet: one clock, and columns that the user named."""
