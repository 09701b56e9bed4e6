"""Bytes of a vendor's log in, events of `hixdr.schema` out. Vendor field names stop here."""
