# An incident is announced once, for its host.
#
# @TEST-EXEC: zeek -C -r $TRACES/calls.pcap $PACKAGE $FILES/wait-for-tables.zeek %INPUT
# @TEST-EXEC: zeek-cut note src sub msg <notice.log | grep 'Hixdr::Incident.*7f3a9c1e' | tr '\t' ' ' >found
# @TEST-EXEC: diff expected found

# @TEST-START-FILE expected
Hixdr::Incident 10.0.0.5 7f3a9c1e high: It calls on a timer.
# @TEST-END-FILE
