"""Receive log records from a running Zeek over its WebSocket API.

Zeek publishes on the topic `hixdr.logs` the event

    Hixdr::log(path: string, record: string)

`path` is the log's name, such as "conn". `record` is one row as JSON text, as Zeek's JSON logs have it (flat keys such
as "id.orig_h", or `id` as an object), with `ts`. It should be sent as `encode_base64(...)`, since Zeek does not escape
every byte of a string; text that begins with "{" is taken as it is. Each `path` is a log of its own.
"""
