"""The soft rules that ship with hixdr, as YAML files beside this one."""
