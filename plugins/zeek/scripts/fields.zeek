##! Turns on what hixdr reads and a stock Zeek may leave out.

@load base/protocols/ssl

# hixdr says when a sensor loses packets.
@load policy/misc/stats
@load policy/misc/capture-loss

# One id finds a connection in Zeek's and Suricata's logs. The older plugin
# declares the same column.
@ifndef ( CommunityID::seed )
@load policy/protocols/conn/community-id-logging
@endif

redef SSL::log_include_server_certificate_subject_issuer = T;
