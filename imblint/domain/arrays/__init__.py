"""What any array can do, whatever its library: indexing, arithmetic, joining and counting."""
