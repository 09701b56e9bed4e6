"""hixdr turns Suricata, Wazuh and Zeek logs into a few explained incidents."""
