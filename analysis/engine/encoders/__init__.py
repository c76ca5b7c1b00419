"""Posts as dense vectors. `embedding.embed` makes them; `catalogue` says what each encoder needs."""
