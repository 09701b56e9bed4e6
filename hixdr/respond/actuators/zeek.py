"""Zeek's watch list: a file that hixdr's Zeek package reads as an input table.

Tabs separate the columns. The first line is `#fields ip until incident`, and each other line is one address:

    ip        addr    each address once; IPv4 is never in its mapped form
    until     time    seconds since 1970, after which the row no longer counts
    incident  string  the id of an incident, in hexadecimal

The file is written beside its place and renamed, so it is always whole. With nobody to watch it holds the first line.
"""
