"""Why a controller did what it did."""
