"""Put the plugins into Suricata, Wazuh, Zeek and Kibana, and take them out again."""
