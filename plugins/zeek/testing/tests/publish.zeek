# Publishing loads, and the logs are written as before.
#
# @TEST-REQUIRES: zeek -b -e 'exit(Version::at_least("8.0") ? 0 : 1);' base/misc/version
# @TEST-EXEC: zeek -C -r $TRACES/calls.pcap $PACKAGE $PACKAGE/publish %INPUT
# @TEST-EXEC: test "$(zeek-cut uid <conn.log | wc -l)" -eq 4

redef Hixdr::verdict_file = "";
