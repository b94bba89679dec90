"""What one picture shows: dishes, their quality, and the seeds in them."""
