"""Article and interaction tables: CSV, TSV, Parquet and JSON records."""
