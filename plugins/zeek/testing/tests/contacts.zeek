# Two calls between the same addresses raise one notice.
#
# @TEST-EXEC: zeek -C -r $TRACES/calls.pcap $PACKAGE $FILES/wait-for-tables.zeek %INPUT
# @TEST-EXEC: zeek-cut note src dst sub <notice.log | grep _Contact | tr '\t' ' ' | sort >found
# @TEST-EXEC: diff expected found

# @TEST-START-FILE expected
Hixdr::Flagged_Contact 10.0.0.5 203.0.113.9 7f3a9c1e
Hixdr::Watched_Contact 10.0.0.6 198.51.100.7 5ca1ab1e
# @TEST-END-FILE
