"""Everything that imports torch: networks, training and export."""
