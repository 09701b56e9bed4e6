# hixdr's settings. /usr/share/doc/hixdr/settings.md explains them all.
#
# Check them:  hixdr doctor --state /var/lib/hixdr --config /etc/hixdr/hixdr.yaml
# Start:       systemctl enable --now hixdr
# Reload:      systemctl reload hixdr

# The account hixdr must be able to read these, as in: usermod -aG wazuh hixdr
sources:
  files:
    - /var/log/suricata/eve.json
    # - /opt/zeek/logs
    # - /var/ossec/logs/alerts/alerts.json

# By default, the private ranges and what the logs show to be local.
# home_nets: [10.0.0.0/8, 198.51.100.0/24]

response:
  # Actions are recorded, and none is carried out. Read response.md before you change this.
  mode: shadow
