import pytest
from hypothesis import given
from hypothesis import strategies as st

from hixdr.outputs.masking import masked

# SECRET stands for the secret.
LINES = [
    "GET /login?user=ana&password=SECRET&next=/",
    "GET /api?access_token=SECRET",
    "GET /maps?key=SECRET&q=1",
    "GET /r?to=%2Flogin%3Fpassword%3DSECRET",
    "PGPASSWORD=SECRET psql",
    "export AWS_SECRET_ACCESS_KEY=SECRET",
    "Server=db;Uid=sa;Pwd=SECRET",
    '{"user":"ana","Password": "a SECRET b"}',
    r'{"body":"{\"api_key\":\"a SECRET\"}"}',
    r'{"password":"a\"SECRET"}',
    "{'passwd': 'a SECRET'}",
    'password="a SECRET that was cut',
    "<password>SECRET</password>",
    "Authorization: Basic SECRET",
    '"authorization":"Bearer SECRET"',
    "X-Api-Key: SECRET",
    "Cookie: a=1; sid=SECRET",
    "Set-Cookie: sid=SECRET; Path=/",
    "PHPSESSID=SECRET",
    "sent bearer SECRET0123456789",
    "ftp://ana:SECRET@example.com/",
    "redis://:a@SECRET@example.com/",
    "git clone https://SECRET01234567890123456789@example.com/r",
    "COMMAND=/usr/bin/mysql -u root -pSECRET shop",
    "sshpass -p 'a SECRET' ssh db",
    "curl -u ana:SECRET https://example.com",
    "smbclient -U ana%SECRET //files/c",
    "tool --db-password SECRET --verbose",
    "tool --token=SECRET",
    "ldapsearch -x -D cn=admin -w SECRET",
    "redis-cli -h db -a SECRET",
    "net user backup SECRET /add",
    r"net use \\files\c$ /user:CORP\ana SECRET",
    r"net use \\files\c$ SECRET /user:CORP\ana",
    r"PsExec64.exe \\files -u ana -p SECRET cmd",
    "schtasks /create /ru ana /rp SECRET",
    "ConvertTo-SecureString 'SECRET' -AsPlainText",
    "ALTER USER ana IDENTIFIED BY 'SECRET'",
    "echo root:SECRET | chpasswd",
    "echo SECRET | sudo -S id",
    "openssl enc -pass pass:SECRET",
    "PASS SECRET",
    "-----BEGIN OPENSSH PRIVATE KEY-----\nSECRET\n-----END OPENSSH PRIVATE KEY-----",
    "saw eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.SECRET",
    "saw ghp_SECRET0123456789abcdefghij",
    "POST https://hooks.slack.com/services/T0/B0/SECRET",
]


@pytest.mark.parametrize("line", LINES)
def test_a_secret_is_masked_and_masking_again_changes_nothing(line):
    once = masked(line)

    assert "SECRET" not in once.replace("AWS_SECRET", "")
    assert once.startswith(line[:4])
    assert masked(once) == once


@pytest.mark.parametrize(
    "line",
    [
        "Failed password for root from 203.0.113.9 port 50122 ssh2",
        "10.0.0.5 has called evil.example:443 and https://example.com:8443/a@b every 60 s.",
        'web01 raised "ET POLICY Cleartext password in HTTP request", which is new for it.',
        'web01 raised "sshd: authentication failed", which is new for it.',
        "web01 has called token.example.com (203.0.113.9:443) 12 times.",
        "web01 has called auth.example:443 and 2001:db8::a:1.",
        "deploy : TTY=pts/0 ; PWD=/home/deploy ; USER=root ; COMMAND=/usr/bin/mkdir -p /tmp/x",
        "mysql -P 3306 -h db",
        "bypass=1 compass: north",
    ],
)
def test_what_an_analyst_needs_stays(line):
    assert masked(line) == line


def test_what_follows_a_secret_stays():
    assert masked("GET /?token=abc&page=2 HTTP/1.1") == "GET /?token=[masked]&page=2 HTTP/1.1"
    assert masked('{"token": "a b", "page": 2}') == '{"token": "[masked]", "page": 2}'


@given(st.text(), st.text("abcXYZ019!$%*+-./:;=?@_", min_size=8))
def test_a_password_is_masked_wherever_it_stands(before, password):
    assert masked(f"{before}\npassword={password}").rstrip("\\\"'").endswith("[masked]")


@pytest.mark.parametrize("piece", ["://a:", "mysql ", "-", "eyJ", "password", "echo ", '\\"', "\\\\a ", "-u ", "--a "])
def test_crafted_text_cannot_stall_the_masking(piece):
    """With a pattern that backtracks, this would not end."""
    assert masked(piece * (100_000 // len(piece)) + "\npassword=x").endswith("[masked]")
