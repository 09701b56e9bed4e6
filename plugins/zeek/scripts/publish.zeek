##! Publishes log records for hixdr's WebSocket source. Needs Zeek 8, and is
##! not loaded with the rest. The logs on disk are written as before.

@load base/frameworks/cluster
@load base/frameworks/logging

module Hixdr;

export {
	## hixdr subscribes to this topic.
	const log_topic = "hixdr.logs" &redef;

	## The logs that hixdr reads.
	const published_logs = set("conn", "dns", "http", "ssl", "quic", "x509", "ssh",
	    "files", "notice", "intel", "weird", "dhcp", "dce_rpc", "smb_mapping",
	    "smb_files", "kerberos", "ntlm", "rdp", "stats", "capture_loss") &redef;

	## Where to listen on 127.0.0.1, for a Zeek that runs without zeekctl.
	## Any local user can connect, and there is no login.
	const listen_port = 0/tcp &redef;

	## One record of the log *path*, as JSON in base64.
	global log: event(path: string, row: string) &is_used;
}

hook Log::log_stream_policy(rec: any, id: Log::ID) &priority=-10
	{
	if ( id !in Log::active_streams || ! Log::active_streams[id]?$path )
		return;

	local path = Log::active_streams[id]$path;

	# Only the logged fields, and intervals as seconds.
	if ( path in published_logs )
		Cluster::publish(log_topic, Hixdr::log, path,
		    encode_base64(to_json(rec, T, /^_/, T)));
	}

event zeek_init()
	{
	if ( listen_port == 0/tcp )
		return;

	if ( ! Cluster::is_enabled() || Cluster::local_node_type() == Cluster::MANAGER )
		Cluster::listen_websocket([ $listen_addr=127.0.0.1,
		    $listen_port=listen_port ]);
	}
