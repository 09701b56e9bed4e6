"""What hixdr may do about an incident."""

from hixdr.yaml_file import Strict


class ResponseSettings(Strict):
    pass
