"""What hixdr keeps: one SQLite file in the state folder."""
