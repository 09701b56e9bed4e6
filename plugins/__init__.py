"""The files that hixdr puts into Suricata, Wazuh, Zeek and Kibana."""
