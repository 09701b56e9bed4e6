##! Tags the connections of flagged and watched addresses in conn.log.

@load base/protocols/conn
@load ./tables

module Hixdr;

export {
	redef record Conn::Info += {
		## The open incident that one end of the connection is part of.
		hixdr_incident: string &log &optional;
		hixdr_severity: string &log &optional;
		hixdr_score: double &log &optional;
		## Set if one end is on the watch list.
		hixdr_watched: bool &log &optional;
	};
}

function tag(info: Conn::Info, ip: addr)
	{
	if ( is_watched(ip) )
		info$hixdr_watched = T;

	if ( ! is_flagged(ip) )
		return;

	local verdict = verdicts[ip];

	if ( info?$hixdr_score && info$hixdr_score >= verdict$score )
		return;

	info$hixdr_incident = verdict$incident;
	info$hixdr_severity = verdict$severity;
	info$hixdr_score = verdict$score;
	}

# Zeek fills the row at priority 5, and writes it at -5.
event connection_state_remove(c: connection)
	{
	if ( ! c?$conn )
		return;

	tag(c$conn, c$id$orig_h);
	tag(c$conn, c$id$resp_h);
	}
