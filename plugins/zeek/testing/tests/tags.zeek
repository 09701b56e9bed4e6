# Connections of flagged and watched addresses are tagged, and a row that has run out tags nothing.
#
# @TEST-EXEC: zeek -C -r $TRACES/calls.pcap $PACKAGE $FILES/wait-for-tables.zeek %INPUT
# @TEST-EXEC: zeek-cut id.orig_h hixdr_incident hixdr_severity hixdr_watched <conn.log | tr '\t' ' ' | sort >found
# @TEST-EXEC: diff expected found

# @TEST-START-FILE expected
10.0.0.5 7f3a9c1e high -
10.0.0.5 7f3a9c1e high -
10.0.0.6 - - T
10.0.0.7 - - -
# @TEST-END-FILE
