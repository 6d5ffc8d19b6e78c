"""Article and interaction tables: CSV, TSV and Parquet."""
