%YAML 1.1
---
# The EVE log that hixdr reads, for Suricata 7 and later. `hixdr install suricata` sets it up. By hand, put this file
# beside suricata.yaml, and end that file with:
#
#   include:
#     - hixdr.yaml
#
# The dotted keys add one logger to yours. An `outputs:` list here would replace all of them.
outputs.hixdr: eve-log
outputs.hixdr.eve-log:
  enabled: yes
  # Suricata never waits for the reader of a file. The name is one that the stock logrotate entry covers.
  filetype: regular
  filename: hixdr-eve.json
  # With Zeek's default seed, so that one id finds a connection in both.
  community-id: true
  community-id-seed: 0
  # A client can write any address into that header.
  xff:
    enabled: no
  # Neither `anomaly` nor `drop`: Suricata allows each in one logger only, and yours may have them.
  types:
    - alert:
        metadata: yes  # who opened the connection, and the rule's ATT&CK ids
        verdict: yes   # whether the packet was dropped in the end
        tagged-packets: no
    - flow
    - dns
    - http:
        extended: yes
    - tls:
        extended: yes
    - quic
    - ssh
    - files
    - dhcp:
        extended: yes  # a client's name is in its request
    - stats  # for lost packets. Remove this line if `stats` is switched off in suricata.yaml.
