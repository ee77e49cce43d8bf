from datetime import UTC, datetime, timedelta

import pytest

from tests.enrichment.answers import full_answers as full
from tests.enrichment.answers.full_answers import ASKED, DOMAIN, FULL, IP, MD5, SHA1, SHA256, URL
from tests.lake import Lake

AT = datetime(2025, 6, 1, tzinfo=UTC)
CERTIFICATE = "[1].purposes = ['SSL client', 'SSL server']"
# Each must hold of the row that the full answer gives.
FACTS = {
    "file_reports": f"""
        (sha256, sha1, md5, asked_as) = ('{SHA256}', '{SHA1}', '{MD5}', '{MD5}')
        (threat_level, verdict, malware_family, detections, engines) = ('malicious', 'malicious', 'Alpha', 9, 26)
        engine_results['Two'] = 'Trojan.X' AND scanned_at = TIMESTAMP '2025-01-02 03:04:05'
        submitted_at = TIMESTAMP '2025-01-01 01:01:01' AND last_detected_at = TIMESTAMP '2025-01-03 01:01:01'
        (static_tags, engine_tags, file_type, static_file_type) = (['exe'], ['木马'], 'EXEx86', 'PE32')
        signatures[1].description = 'Injects code' AND signatures[1].description_cn = '注入'
        signatures[1].marks[2].virtual_address = 4096 AND signatures[1].marks[3].pids = [10, 11]
        pe_sections[1].size_of_data = 512 AND pe_sections[1].entropy = 6.5 AND pe_resources[1].size = 32
        pe_imports[1].imports[1].name = 'Sleep' AND import_hash = repeat('c', 32)
        pe_image_base = 18446603336221196288 AND (pe_crypto ->> 'AES') = '1'
        [(p.pid, p.depth) FOR p IN processes] = [(10, 0), (11, 1), (12, 2), (13, 1), (20, 0)]
        processes[1].arguments = ['p10.exe', '-v', '-v'] AND epoch_us(processes[1].started_at) = 1700000000123500
        network_tcp[1].dport = 443 AND network_http[1].user_agent = 'the user-agent'
        network_http_ex[1].response_body.sha256 = repeat('4', 64) AND (network_udp ->> '$[0].of') = 'udp'
        dropped[1].size = 77 AND strings['10'] = [' padded '] AND omitted = []
    """,
    "file_techniques": """
        (technique_id, technique, malware_family, severity) = ('T1055', 'Process Injection', 'Alpha', 3)
        tactics = ['Defense Evasion', 'Privilege Escalation'] AND descriptions = ['Injects code']
    """,
    "url_reports": f"""
        (url, threat_level, verdict, final_url) = ('{URL}', 'clean', 'benign', 'https://end.example/A')
        (detections, engines, http_status, scan_status, sandbox_threat_level) = (1, 12, 302, 1, 'suspicious')
        headers['Server'] = 'nginx' AND scans[1].detections = 3 AND scans[1].engines = 25
    """,
    "domain_reports": f"""
        (domain, verdict, malware_family, registrar) = ('{DOMAIN}', 'malicious', 'Beta', 'the registrar_name')
        registered_at = TIMESTAMP '2025-01-01' AND registration_expires_at = TIMESTAMP '2026-01-01'
        name_servers = ['ns1.example', 'ns2.example'] AND alexa_rank = 5000 AND umbrella_rank = 900
        (subdomain_count, subdomain_count_capped, pdns_count, pdns_count_capped) = (1000, true, 1, false)
        pdns[1].latitude = 64.1 AND samples[1].detections = 4 AND certificates{CERTIFICATE}
        intelligence[1].labels[1].labels = ['Energy'] AND certificates[1].valid_until = DATE '2024-12-31'
    """,
    "ip_report_history WHERE api = 'ip_v2'": f"""
        (ip, verdict, inbound_verdict, outbound_verdict) = ('{IP}', 'malicious', 'suspicious', 'benign')
        (country_code, asn, asn_risk, longitude, pdns_count) = ('IS', 4200000000, 3, -21.9, 12)
        whois_irt.abuse_mailbox = 'the abuse_mailbox' AND certificates{CERTIFICATE}
        intelligence[1].found_at = TIMESTAMP '2025-03-02 08:00:00'
    """,
    "ip_report_history WHERE api = 'ip_v1'": """
        (verdict, malware_family, apt, threat_types) = ('malicious', 'Delta', true, ['Spam'])
        [(i.origin, i.source) FOR i IN intelligence] = [('vendor_lab', 'Lab'), ('open_source', 'list.example')]
        intelligence[1].last_seen = DATE '2023-02-01' AND intelligence[1].labels[1].type = 'virus_family'
    """,
    "ip_reports": f"""
        api = 'ip_community' AND ports[1].port = 22 AND last_reported = DATE '2023-02-01' AND certificates{CERTIFICATE}
    """,
}


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    lake = Lake(tmp_path_factory.mktemp("reports") / "lake")
    for hour, (api, make) in enumerate(FULL.items()):
        lake.answer(api, ASKED[api], make(), AT + timedelta(hours=hour))
    lake.publish_views()
    return lake


@pytest.mark.parametrize("source", FACTS)
def test_full_answers_give_typed_rows(filled, source):
    facts = FACTS[source].strip().splitlines()
    (row,) = filled.rows(f"SELECT {', '.join(facts)} FROM {source}")
    assert [fact.strip() for fact, holds in zip(facts, row, strict=True) if not holds] == []


def test_relations(filled):
    contacted = "web.example c2.example post.example 198.51.100.1 198.51.100.2 198.51.100.3 2001:db8::1"
    assert sorted(filled.rows("SELECT source, relation, target FROM relations")) == sorted(
        [
            *((SHA256, "contacted", host) for host in contacted.split()),
            (SHA256, "dropped", "d" * 64),
            ("c2.example", "resolves_to", "198.51.100.1"),
            ("c2.example", "resolves_to", "198.51.100.4"),
            *((URL, "served", digit * 64) for digit in "abc"),
            (URL, "redirects_to", "https://end.example/A"),
            (DOMAIN, "resolves_to", IP),
        ]
    )


def test_the_latest_answer_counts_under_any_hash(lake):
    cleared = full.OK | {"summary": full.file()["summary"] | {"threat_level": "clean"}}
    lake.answer("file", SHA1, cleared, AT + timedelta(days=2))
    lake.answer("file", MD5, full.OK | {"strings": {}}, AT + timedelta(days=1))
    lake.answer("file", SHA256, full.file(), AT)
    lake.answer("file", SHA256, b"<html>", AT + timedelta(days=3))
    lake.answer("file", "b" * 32, full.OK | {"network": {"hosts": [IP]}}, AT)
    lake.publish_views()
    assert lake.rows("SELECT sha256, md5, verdict FROM file_reports ORDER BY md5") == [
        (SHA256, MD5, "benign"),
        (None, "b" * 32, "unknown"),
    ]
    assert lake.rows("SELECT list(verdict ORDER BY fetched_at) FROM file_report_history WHERE md5 = ?", MD5) == [
        (["malicious", "unknown", "benign"],)
    ]
    assert lake.rows("SELECT source, target FROM relations") == [("b" * 32, IP)]


def test_answers_of_one_moment_give_one_row(lake):
    lake.answer("file", SHA1, full.file(), AT)
    lake.answer("file", MD5, full.file(), AT)
    lake.publish_views()
    assert lake.rows("SELECT count(*) FROM file_reports") == [(1,)]


def test_a_url_has_no_link_to_itself(lake):
    lake.answer("url", f"http://{IP}", {"data": {"details": {"finalUrl": f"http://{IP}/", "ip": IP}}})
    lake.publish_views()
    assert lake.rows("SELECT ip FROM url_reports") == [(IP,)]
    assert lake.rows("FROM relations") == []
