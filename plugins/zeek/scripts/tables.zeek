##! Keeps two tables in step with the files that hixdr writes. In a cluster
##! every node reads them by itself.

@load base/frameworks/input

module Hixdr;

export {
	## ``outputs.zeek.file`` in hixdr's settings. Empty for none.
	const verdict_file = "/var/lib/hixdr-zeek/verdicts.tsv" &redef;

	## ``response.zeek_watch_list`` in hixdr's settings. Empty for none.
	const watch_file = "" &redef;

	type Key: record {
		ip: addr;
	};

	type Verdict: record {
		## "host" for a protected machine, "peer" for the other end.
		role: string;
		incident: string;
		severity: string;
		score: double;
		until: time;
		summary: string &optional;
	};

	type Watch: record {
		until: time;
		incident: string;
	};

	global verdicts: table[addr] of Verdict = table();
	global watched: table[addr] of Watch = table();

	## Whether an address is part of an open incident.
	global is_flagged: function(ip: addr): bool;

	## Whether hixdr has asked for an address to be watched.
	global is_watched: function(ip: addr): bool;
}

# A row runs out by itself, also when hixdr has stopped.
function is_flagged(ip: addr): bool
	{
	return ip in verdicts && network_time() < verdicts[ip]$until;
	}

function is_watched(ip: addr): bool
	{
	return ip in watched && network_time() < watched[ip]$until;
	}

event zeek_init()
	{
	if ( verdict_file != "" )
		Input::add_table([ $source=verdict_file, $name="hixdr-verdicts", $idx=Key,
		    $val=Verdict, $destination=verdicts, $mode=Input::REREAD ]);

	if ( watch_file != "" )
		Input::add_table([ $source=watch_file, $name="hixdr-watched", $idx=Key,
		    $val=Watch, $destination=watched, $mode=Input::REREAD ]);
	}
