"""Suricata and Wazuh rules as one corpus: parsers, the audit and tuning."""
