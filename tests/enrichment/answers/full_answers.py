"""An answer of each kind with every field that the service's reference describes. Each call gives a fresh copy."""

import json

SHA256, SHA1, MD5 = "a" * 64, "a" * 40, "a" * 32
URL, DOMAIN, IP = "http://bad.example/get?id=1", "bad.example", "192.0.2.7"
OK = {"response_code": 200, "msg": "Success"}


def hashes(digit):
    return {"sha256": digit * 64, "sha1": digit * 40, "md5": digit * 32}


def texts(keys):
    return {key: f"the {key}" for key in keys.split()}


def process(pid, ppid, *children):
    return {
        "pid": pid, "ppid": ppid, "process_name": f"p{pid}.exe", "command_line": f"p{pid}.exe -v -v",
        "argument_vector": [f"p{pid}.exe", "-v", "-v"], "first_seen": 1700000000123.5, "track": True,
        "children": list(children),
    }  # fmt: skip


def http_body(digit):
    info = texts("name crc32 sha512 ssdeep type") | hashes(digit) | {"size": 9, "yara": [{"rule": "r"}]}
    info |= {
        "domains": ["in.example"],
        "ips": ["192.0.2.99"],
        "urls": ["http://in.example/"],
        "mails": ["a@in.example"],
    }
    return {"file_info": info, "trid_info": [{"kind": "text"}]} | hashes(digit)


# fmt: off
def file():
    flow = {"src": "10.0.0.5", "sport": 49152, "dport": 443, "time": 1.5, "pid": 10}
    unshaped = "udp icmp tls smtp irc irc_ex smtp_ex https_ex mitm fingerprint dead_hosts"
    return OK | {
        "multiengines": {"result": {"One": "safe", "Two": "Trojan.X"}, "scan_time": "2025-01-02 03:04:05",
                         "detect_rate": "9/26"},
        "summary": {
            "threat_level": "malicious", "threat_score": 120, "malware_type": "Trojan", "malware_family": "Alpha",
            "is_whitelist": False, "submit_time": "2025-01-01 01:01:01", "last_detection_time": "2025-01-03 01:01:01",
            "file_name": "a.exe", "file_type": "EXEx86", "file_size": 4096, "sample_sha256": SHA256.upper(),
            "sha1": SHA1, "md5": MD5, "scenes": ["Cybercrime"], "tag": {"s": ["exe"], "x": ["木马"]},
            "sandbox_type": "win7_sp1_enx64_office2013", "sandbox_type_list": ["ubuntu_1704_x64"],
            "multi_engines": "9/26",
        },
        "signature": [{
            "severity": 3, "gray": False, "references": ["https://ref.example/"], "sig_class": "Evasion",
            "name": "injects", "description": json.dumps({"en": "Injects code", "cn": "注入"}), "markcount": 3,
            "marks": [
                {"type": "generic", "generic": texts("host request uri")},
                {"type": "generic", "generic": {"virtual_address": "0x1000", "size": 64, "memory_type": "rwx",
                                                "pid": 10, "process_path": "C:\\a.exe"}},
                {"type": "ioc", "ioc": {"pid": [10, 11], "category": "file", "ioc": "C:\\b.dll"}},
            ],
            "families": ["Alpha"], "attck_id": "T1055",
            "attck_info": {"Contributors": "Somebody", "title": "Process Injection", "Permissions Required": "User",
                           "Platform": "Linux, Windows", "Data Sources": "API monitoring", "CAPEC ID": "CAPEC-640",
                           "Tactic": "Defense Evasion, Privilege Escalation", "ID": "T1055"},
        }],
        "static": {
            "details": {
                "pe_version_info": [{"name": "ProductName", "value": "A"}],
                "pe_sections": [{"name": ".text", "virtual_address": "0x00001000", "virtual_size": "0x20",
                                 "size_of_data": "0x200", "pointer_to_rawdata": "0x400", "hash": "b" * 32,
                                 "SectionPermission": "R-E", "entropy": 6.5}],
                "pe_signatures": texts("product verified description"),
                "pe_imports": [{"dll": "KERNEL32.dll", "imports": [{"address": "0x401000", "name": "Sleep"}]}],
                "pe_resources": [texts("name filetype language sublanguage") | {"offset": "0x10", "size": "0x20"}],
                "tag": ["packed"],
                "pe_basic": {"tls_info": {"callbacks": 1}, "import_hash": "c" * 32, "peid": ["packer: UPX"],
                             "time_stamp": "2024-12-01 00:00:00", "entry_point_section": ".text",
                             "image_base": "0xffff800000000000", "entry_point": "0x1010"},
                "pe_detect": {"find_crypt": {"AES": 1}, "urls": ["http://pe.example/"]},
                "pe_exports": [{"address": "0x402000", "name": "Run", "ordinal": 1}],
            },
            "basic": hashes("a") | {"file_type": "PE32", "file_name": "a.bin", "ssdeep": "3:a:b", "file_size": 4096},
        },
        "pstree": {"children": [process(10, 1, process(11, 10, process(12, 11)), process(13, 10)), process(20, 1)],
                   "process_name": {"en": "5 processes", "cn": "5个进程"}},
        "network": {
            "tcp": [flow | texts("process_path process_name") | {"dst": "198.51.100.1", "offset": 24, "ppid": 1}],
            "http": [texts("data uri body path url user-agent version method")
                     | {"count": 1, "host": "Web.Example:8080", "port": 8080}],
            "dns": [{"request": "c2.example", "type": "A", "time": 0.5,
                     "answers": [{"type": "CNAME", "data": "cdn.example", "time": 0.6},
                                 {"type": "A", "data": "198.51.100.1", "time": 0.6}]}],
            "tcp_ex": [flow | texts("proc_path proc_name") | {
                "dst": "198.51.100.2", "proto": 6,
                "tcp_detail": [{"time": 1.6, "type": "request", "size": 5, "sha256": "1" * 64}]}],
            "http_ex": [flow | texts("protocol method uri url request response process_name") | hashes("2") | {
                "dst": "198.51.100.3", "host": "post.example", "status": 200,
                "req": http_body("3"), "resp": http_body("4")}],
            "domains": [{"domain": "C2.example.", "ip": "198.51.100.4"}],
            "hosts": ["2001:DB8:0::1", "203.0.113.53"],
            "dns_servers": ["203.0.113.53"],
        } | {key: [{"of": key}] for key in unshaped.split()},
        "dropped": [hashes("d") | texts("filepath name crc32 ssdeep type") | {
            "urls": ["http://drop.example/"], "size": 77, "yara": [{"rule": "y"}], "threat_level": "malicious"}],
        "strings": {"10": [" padded "], "pcap": ["GET /"]},
    }


def url():
    return OK | {"data": {
        "multiengines": {"lab": "malware", "Other Engine": "safe"},
        "threat_level": "clean",
        "sandbox": {"threat_level": "suspicious", "submit_time": "2025-02-01 10:00:00", "file_name": "a.exe",
                    "file_type": "EXEx86", "sample_sha256": SHA256, "tag": {"s": ["exe"], "x": ["Alpha"]},
                    "sb_status": "OK", "sandbox_type": "centos_7_x64", "sandbox_type_list": ["centos_7_x64"]},
        "details": {"headers": {"Server": "nginx"}, "lastSeen": "2025-02-02 11:00:00", "ip": IP,
                    "finalUrl": "https://end.example/A", "url": URL, "sha256s": [SHA256, "b" * 64], "status": 1,
                    "httpStatusCode": 302,
                    "historyScans": [{"fileName": "c.exe", "sha256": "c" * 64, "multiEngines": "3/25",
                                      "fileType": "DLLx86"}]},
        "me_positives": 1,
        "me_ratio": "1/12",
    }}


def place():
    return {"carrier": "Example Net", "location": {"country": "Iceland", "province": "Capital", "city": "Reykjavik",
                                                   "lng": "-21.9", "lat": "64.1", "country_code": "IS"}}


def certificate():
    return texts("subject issuer fingerprint verify serial_number") | {
        "purpose": "SSL client|SSL server", "status": "1", "revoked": True, "begin": "2024-01-01",
        "end": "2024-12-31", "status_desc": "Expired", "revoked_time": "2024-06-01 12:00:00"}


def served_certificate():
    return {"protocol": "https", "port": 443, "digital_certificate": certificate() | {"sha256": "e" * 64}}


def samples():
    return [{"sha256": "f" * 64, "ratio": "4/20", "scan_time": "2025-03-01 09:00:00", "malware_type": "Trojan",
             "malware_family": "Gamma"}]


def asn():
    return {"number": 4200000000, "info": "EXAMPLE-AS", "rank": 3}


def judged():
    return {
        "threat_types": ["C2"],
        "verdict": "malicious",
        "intel_labels": [{"label_type": "gangs", "lables": ["Crew"]},
                         {"label_type": "virus_family", "lables": ["Beta"]}],
        "intelligences": [{"confidence": 90, "expired": False, "find_time": "2025-03-02 08:00:00",
                           "update_time": "2025-03-03 08:00:00", "intel_types": ["C2"],
                           "intel_labels": [{"label_type": "industry", "lables": ["Energy"]}]}],
    }


def domain():
    return OK | {"data": judged() | {
        "samples": samples(),
        "pdns": [place() | {"ip": IP}],
        "whois": texts("registrar_name registrant_name registrant_email registrant_company registrant_address "
                       "registrant_phone")
        | {"cdate": "2025-01-01 00:00:00", "edate": "2026-01-01 00:00:00", "udate": "2025-01-05 00:00:00",
           "alexa": "5000", "name_server": "ns1.example|ns2.example"},
        "ssl_certs": [certificate()],
        "umbrella_rank": {"global_rank": 900},
        "categories": {"first_level": ["Other"], "second_level": "Parked"},
        "sub_domains_count": "1000+",
        "pdns_count": "1",
        "update_time": "2025-03-04 08:00:00",
    }}


def ip_v2():
    common = texts("admin_c source tech_c") | {"udate": "2020-01-01 00:00:00", "update_date": "2020-01-02 00:00:00"}
    block = common | texts("country descr inetnum net_name")
    contact = common | texts("address address2 email fax_no mnt_by phone")
    return OK | {
        "data": judged() | {"basic": place(), "inbound_verdict": "suspicious", "outbound_verdict": "benign",
                            "is_highly_active": True, "seen_in_honeypot": False},
        "samples": samples(),
        "asn": asn(),
        "whois": {"inetnum": block | texts("descr2 mnt_by mnt_irt mnt_lower status"), "inetnum2": block,
                  "irt": contact | texts("abuse_mailbox auth irt"), "role": contact | texts("country nic_hdl role")},
        "ssl_certs": [served_certificate() | {"period": ["2024-01-01", "2024-02-01"]}],
        "update_time": "2025-03-04 08:00:00",
        "pdns_count": "12",
        "scene": "Data Center",
    }


def ip_community():
    return OK | {"data": {
        "summary": {"judgments": ["Spam"], "whitelist": False, "first_seen": "2023-01-01", "last_seen": "2023-02-01"},
        "basic": place(),
        "asn": asn(),
        "ports": [texts("module product version detail") | {"port": 22}],
        "cas": [served_certificate()],
        "IP": IP,
    }}


def ip_v1():
    def entry(source):
        return {"source": source, "confidence": 75, "expired": True, "intel_types": ["Spam"],
                "intel_tags": [{"tags": ["Delta"], "tags_type": "virus_family"}],
                "first_seen": "2023-01-01", "last_seen": "2023-02-01"}

    answer = ip_community()
    answer["data"]["summary"] |= {"family": ["Delta"], "APT": True, "threat_actor": ["Crew"], "tag_categories": ["x"]}
    answer["data"] |= {"intelligences": {"vendor_lab": [entry("Lab")], "open_source": [entry("list.example")]},
                       "samples": samples()}
    return answer
# fmt: on


ASKED = {"file": MD5, "url": URL, "domain": DOMAIN, "ip_v2": IP, "ip_v1": IP, "ip_community": IP}
FULL = {make.__name__: make for make in (file, url, domain, ip_v2, ip_v1, ip_community)}
