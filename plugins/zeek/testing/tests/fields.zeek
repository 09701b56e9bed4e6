# Every connection gets a Community ID, also while hixdr has written no table.
#
# @TEST-EXEC: zeek -C -r $TRACES/calls.pcap $PACKAGE %INPUT
# @TEST-EXEC: test "$(zeek-cut community_id <conn.log | grep -c '^1:')" = 4

redef Hixdr::verdict_file = "missing.tsv";
