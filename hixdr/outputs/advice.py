"""What a person should check next, for each kind of finding."""

from hixdr.incidents.model import Finding, Incident

_MOST = 3
_STEPS = {
    "alert_burst": "Find what changed on {host} when the alerts rose: new software, a new rule, or a new peer.",
    "beacon": "Find the program on {host} that calls {target}, and check who owns that destination.",
    "bulk_upload": "Ask whether {host} has a backup or sync to {target}. If not, find which files it read then.",
    "dns_tunnel": "Find the program on {host} that looks up names under {target}, and check who owns that domain.",
    "flood": "Check whether the services of {host} still answer, and which side sends the traffic.",
    "generated_domains": "Find the program on {host} that makes these lookups, and see if any of the names resolved.",
    "grave_alert": "Read the alert's original record, and check on {host} whether what it describes succeeded.",
    "lateral_movement": "Ask {user} about the access from {host} to {target}, and see what has run there since.",
    "login_after_guessing": "Ask {user} if the login to {host} was theirs. If not, end it and change the password.",
    "long_connection": "Find what on {host} holds the connection to {target}: a VPN, remote support, or a shell.",
    "many_new_alerts": "Check whether {host} or the rules were just changed. If not, read its alerts in order of time.",
    "password_guessing": "Check if a login between {host} and {target} succeeded, or a saved password is stale.",
    "peer_to_peer": "Find the program on {host} that calls so many peers, and whether file sharing is allowed there.",
    "privilege_use": "Ask {user} about this use of privilege on {host}, and look for new accounts, services and jobs.",
    "probing": "Check that {host} is meant to be reachable from the Internet, and on which ports.",
    "rare_alert": "Read the alert's original record, and compare it with what {host} is used for.",
    "scan": "Check whether the scanning side is an approved scanner, and which of the services that it tried answered.",
    "spam": "Check whether {host} is a mail server. If not, find the program that sends, and close port 25 to it.",
    "surge": "Check whether a backup, an update or a migration was running on {host}.",
    "web_scan": "Look in the web server's log for requests between {host} and {target} that were not refused.",
}
_OTHERWISE = "Read the original records, and ask the owner of {host} whether they expect this."


def next_steps(incident: Incident) -> list[str]:
    """One for each of its strongest kinds of finding. They quote the logs, so they are escaped like a summary."""
    strongest = {finding.kind: finding for finding in reversed(incident.findings)}
    kinds = list(dict.fromkeys(finding.kind for finding in incident.findings))[:_MOST]
    return list(dict.fromkeys(_step(strongest[kind]) for kind in kinds))


def _step(finding: Finding) -> str:
    return _STEPS.get(finding.kind, _OTHERWISE).format(
        host=finding.host_name or finding.host,
        target=finding.domain or finding.peer or "the other side",
        user=finding.user or "the account's owner",
    )
