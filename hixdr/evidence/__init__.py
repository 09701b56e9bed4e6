"""Export a case, and verify an export."""
