##! Raises notices from hixdr's tables. hixdr ignores every notice of this
##! module when it reads notice.log.

@load base/frameworks/cluster
@load base/frameworks/notice
@load ./tables

module Hixdr;

export {
	redef enum Notice::Type += {
		## hixdr has found an incident on a host, or its severity has
		## changed. Open ones are announced again when Zeek starts.
		Incident,
		## A machine has talked to the outside end of an open incident.
		Flagged_Contact,
		## A machine has talked to an address on the watch list.
		Watched_Contact,
	};

	## How long the same two addresses raise no second notice.
	option contact_suppression = 1hr;
}

global announced: set[string];

event Input::end_of_data(name: string, source: string)
	{
	if ( name != "hixdr-verdicts" )
		return;

	if ( Cluster::is_enabled() && Cluster::local_node_type() != Cluster::MANAGER )
		return;

	local present: set[string] = set();

	for ( ip, verdict in verdicts )
		{
		if ( verdict$role != "host" || ! is_flagged(ip) )
			next;

		local key = fmt("%s %s %s", verdict$incident, verdict$severity, ip);
		add present[key];

		if ( key !in announced )
			NOTICE([ $note=Incident, $src=ip, $sub=verdict$incident,
			    $msg=fmt("%s: %s", verdict$severity,
			    verdict?$summary ? verdict$summary : verdict$incident) ]);
		}

	announced = present;
	}

function notice_contact(c: connection, peer: addr, host: addr)
	{
	local pair = fmt("%s %s", host, peer);

	if ( is_flagged(peer) && verdicts[peer]$role == "peer" )
		NOTICE([ $note=Flagged_Contact, $conn=c, $sub=verdicts[peer]$incident,
		    $msg=fmt("%s talks to %s, a peer of an open incident", host, peer),
		    $identifier=pair, $suppress_for=contact_suppression ]);

	if ( is_watched(peer) )
		NOTICE([ $note=Watched_Contact, $conn=c, $sub=watched[peer]$incident,
		    $msg=fmt("%s talks to %s, which hixdr watches", host, peer),
		    $identifier=pair, $suppress_for=contact_suppression ]);
	}

event new_connection(c: connection)
	{
	local peer = c$id$resp_h;

	if ( peer in verdicts || peer in watched )
		notice_contact(c, peer, c$id$orig_h);
	}

# A caller counts only after a handshake. Otherwise one scan would raise a
# notice for each address that it tries.
event connection_established(c: connection)
	{
	local peer = c$id$orig_h;

	if ( peer in verdicts || peer in watched )
		notice_contact(c, peer, c$id$resp_h);
	}
