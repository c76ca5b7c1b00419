"""Tables as files: CSV, Excel, JSON Lines and Parquet. Nothing here needs Django."""
